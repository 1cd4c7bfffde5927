package convert

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// This file tells messages, which are data, from schemas.

const enableSchemas = "set the JSON converter's schemas.enable to true (value.converter.schemas.enable, or key.… for a key), and take a new message"

// hasMember is true of a null member too, which [document.Node.Member] passes over.
func hasMember(n *document.Node, name string) bool {
	return slices.ContainsFunc(n.Children, func(m document.Node) bool { return m.Name == name })
}

func isMessageWithSchema(n *document.Node) bool {
	return n.Member("schema") != nil && hasMember(n, "payload")
}

// isBareMessage reports whether a value is a Kafka Connect message that has no schema: a payload alone,
// Debezium's envelope, or a row that Debezium has flattened.
func isBareMessage(n *document.Node) bool {
	if isMessageWithSchema(n) && n.Member("schema").Kind == document.Object || n.Member("fields") != nil {
		return false
	}
	isEnvelope := hasMember(n, "op") && (hasMember(n, "after") || hasMember(n, "before"))
	return hasMember(n, "payload") && n.Member("schema") == nil || isEnvelope || hasMember(n, "__deleted") || hasMember(n, "__op")
}

// isRow reports whether a value is an object in which nothing resembles a member of a schema's root.
func isRow(n *document.Node) bool {
	rootMembers := []string{"fields", "keyfieldnames", "changedatacapture", "schema", "schemas", "fieldschemalist", "schemastring"}
	isOfSchema := func(m document.Node) bool {
		name := strings.ToLower(m.Name)
		_, near := text.Nearest(name, slices.Values(rootMembers))
		return near || slices.Contains(rootMembers, name)
	}
	const wide = 1000 // a search for near names is slow, and a schema's root has few members
	return n.Kind == document.Object && len(n.Children) > 0 && document.Identify(n) == document.Foundry &&
		icebergTableIn(n) == nil && deltaMetadataIn(n) == nil && !slices.ContainsFunc(n.Children[:min(len(n.Children), wide)], isOfSchema)
}

// refuseData refuses a file that holds no schema, and reports whether it did.
func (r *reader) refuseData(file *document.Node, format document.Format) bool {
	switch {
	case isBareMessage(file):
		r.refuseBareMessage(file)
	case (format == "" || format == document.Debezium) && isRow(file):
		r.report(unsupported, file, "this is not a schema in any format that can be converted", "if it is a Kafka Connect message, "+enableSchemas)
	default:
		return false
	}
	return true
}

func (r *reader) refuseBareMessage(at *document.Node) {
	r.report(unsupported, at, "this is a message without its schema, as Kafka Connect writes when schemas.enable is false", enableSchemas)
}
