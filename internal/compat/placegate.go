package compat

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/schema"
)

// GatePlace returns the members of news that replace known ones, and a GATED finding for each. news
// has only members that differ from the present place's, and head is the number of the branch's head.
func GatePlace(news, known Place, head int32) (replaced Place, findings schema.Findings) {
	fire := func(r rule, path, before, after string) {
		findings = append(findings, r.at(place{path: path}, head, arrow(before, after)))
	}
	if known.Topic != "" && news.Topic != "" {
		replaced.Topic = news.Topic
		fire(topicChanged, "topic", known.Topic, news.Topic)
	}
	if known.Partitions != 0 && news.Partitions != 0 {
		replaced.Partitions = news.Partitions
		fire(partitionsChanged, "partitions", fmt.Sprint(known.Partitions), fmt.Sprint(news.Partitions))
	}
	if known.Partitioner != "" && news.Partitioner != "" {
		replaced.Partitioner = news.Partitioner
		fire(partitionerChanged, "partitioner", string(known.Partitioner), string(news.Partitioner))
	}
	if known.KeyID != 0 && news.KeyID != 0 {
		replaced.KeyID = news.KeyID
		fire(keyIDChanged, "keyId", fmt.Sprint(known.KeyID), fmt.Sprint(news.KeyID))
	}
	return replaced, findings
}

// ChangesKey reports whether findings are those of a schema with another key, for which a key id no longer holds.
func ChangesKey(findings schema.Findings) bool {
	ofKey := []string{keyFieldsChanged.id, keyOrderChanged.id, keyTypeChanged.id, keyNullabilityChanged.id}
	return slices.ContainsFunc(findings, func(f schema.Finding) bool { return slices.Contains(ofKey, f.Rule) })
}

// RecordsDropped is the rule of the proxy's note about a producer that goes on after refusals.
const RecordsDropped = "RECORDS_DROPPED"
