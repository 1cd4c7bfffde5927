package convert

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// deltaActions are the kinds of entry in a Delta log. An entry is an object with one of them as its member.
var deltaActions = []string{"metaData", "protocol", "commitInfo", "add", "remove", "cdc", "txn", "domainMetadata", "checkpointMetadata", "sidecar"}

func isDeltaAction(n *document.Node) bool {
	isAction := func(m document.Node) bool { return m.Kind == document.Object && slices.Contains(deltaActions, m.Name) }
	isOther := func(m document.Node) bool { return m.Kind != document.Null && !isAction(m) }
	return slices.ContainsFunc(n.Children, isAction) && !slices.ContainsFunc(n.Children, isOther)
}

// deltaMetadataIn returns the Delta table metadata that a value is or holds, or nil.
func deltaMetadataIn(n *document.Node) *document.Node {
	for _, metadata := range []*document.Node{n.Member("metaData"), n} {
		if metadata.Member("schemaString") != nil {
			return metadata
		}
	}
	return nil
}

// reportDeltaSettings warns of a table's settings that a stream does not have.
func (r *reader) reportDeltaSettings(metadata *document.Node) {
	if columns := metadata.Member("partitionColumns"); hasItems(columns) {
		r.report(loss, columns, "the table's partition columns are dropped: a stream is partitioned by its key", "")
	}
	if settings := metadata.Member("configuration"); settings != nil {
		for i := range settings.Children {
			if name, ok := strings.CutPrefix(settings.Children[i].Name, "delta.constraints."); ok {
				r.report(loss, &settings.Children[i], "the table's constraint "+text.Quote(name)+" is dropped", "")
			}
		}
	}
}
