package convert

import (
	"fmt"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// Export writes a valid schema in one of the [Targets], as compact JSON, and warns of each loss.
func Export(s *schema.Schema, format document.Format) ([]byte, schema.Findings, error) {
	var (
		w    writer
		root document.Node
	)
	switch format {
	case document.Foundry:
		return foundryText(s), nil, nil
	case document.Avro:
		root = w.avro(s)
	case document.Spark:
		root = w.spark(s)
	case document.FoundryDataset:
		root = w.dataset(s)
	default:
		return nil, nil, fmt.Errorf("%q is not one of %v", format, Targets())
	}
	return root.AppendJSON(nil), w.findings, nil
}
