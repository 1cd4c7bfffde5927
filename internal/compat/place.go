package compat

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/schema"
)

// This file has the rules about an epoch's place. Each takes a member's two values, and the head's number.

// TopicChanged returns the finding for another topic.
func TopicChanged(from, to string, head int32) schema.Finding {
	return topicChanged.at(place{path: "topic"}, head, arrow(from, to))
}

// PartitionsChanged returns the finding for another number of partitions.
func PartitionsChanged(from, to, head int32) schema.Finding {
	return partitionsChanged.at(place{path: "partitions"}, head, arrow(fmt.Sprint(from), fmt.Sprint(to)))
}

// PartitionerChanged returns the finding for another partitioner.
func PartitionerChanged(from, to string, head int32) schema.Finding {
	return partitionerChanged.at(place{path: "partitioner"}, head, arrow(from, to))
}

// KeyIDChanged returns the finding for another id of the key's schema.
func KeyIDChanged(from, to, head int32) schema.Finding {
	return keyIDChanged.at(place{path: "keyId"}, head, arrow(fmt.Sprint(from), fmt.Sprint(to)))
}

// ChangesKey reports whether findings are those of a schema with another key, for which a key id no longer holds.
func ChangesKey(findings schema.Findings) bool {
	ofKey := []string{keyFieldsChanged.id, keyOrderChanged.id, keyTypeChanged.id, keyNullabilityChanged.id}
	return slices.ContainsFunc(findings, func(f schema.Finding) bool { return slices.Contains(ofKey, f.Rule) })
}
