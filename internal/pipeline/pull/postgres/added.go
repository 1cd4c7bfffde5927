package postgres

import (
	"fmt"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// This file has the fields that are not columns.

var fieldAdded = pull.Cause{
	Rule: mapping.Loss, IsAdvisory: true,
	Harm: "no column of this name reaches the stream, so it is added for CDC", Advice: "if the name is not a slip, have the connector fill it",
}

// addConnectorFields adds those that flattening gives the value, and those that routers give the key.
func (t *Table) addConnectorFields(s *schema.Schema) {
	if t.connector.Flattening != nil {
		for _, added := range t.connector.Flattening.Added {
			s.Fields = append(s.Fields, added.Field)
		}
	}
	if len(s.KeyFieldNames) == 0 {
		return
	}
	for _, added := range t.connector.Route(t.name()).KeyFields {
		s.Fields = append(s.Fields, schema.Field{Name: added.Name, FieldSchema: schema.FieldSchema{Type: schema.String}})
		s.KeyFieldNames = append(s.KeyFieldNames, added.Name)
	}
}

// setCDCFields gives the schema the two fields that its CDC names.
func (t *Table) setCDCFields(s, earlier *schema.Schema) (findings []pull.Finding, err error) {
	for _, field := range connect.UsualCDCFields(s.CDC) {
		notes, err := t.setCDCField(s, earlier, field)
		if err != nil {
			return nil, err
		}
		findings = append(findings, notes...)
	}
	if format := t.connector.RecordFormat(); format != "" {
		err = mark(mapping.ByName(s.Fields)[s.CDC.DeletionFieldName], fieldmeta.RecordFormat, format)
	}
	return findings, err
}

// setCDCField gives the schema a CDC field that is not a column: as the file has it, or else as usual. It
// fails if the field was a column, since the file would stay as it is and the gate would see no change.
func (t *Table) setCDCField(s, earlier *schema.Schema, usual schema.Field) (findings []pull.Finding, err error) {
	kept, had := earlier.Field(usual.Name)
	if sent := mapping.ByName(s.Fields)[usual.Name]; sent != nil {
		if _, isColumn := fieldmeta.ColumnOf(sent.Metadata); !isColumn {
			*sent = connect.InCDC(markAsConnectors(*sent), s.CDC)
			if had && earlier.CDC != nil && sent.Type == kept.Type {
				*sent = kept
			}
		}
		return nil, nil
	}
	switch {
	case had && !fieldmeta.IsFilledByConnector(kept):
		return nil, fmt.Errorf("the table %s no longer sends the column %s, which CDC needs; restore it, or name another field in the file's changeDataCapture, "+
			"or if the connector fills it, give it the metadata %q: %q", t.name(), text.Quote(kept.Name), fieldmeta.SourceType, fieldmeta.FilledByConnector)
	case had && earlier.CDC == nil:
		kept = connect.InCDC(kept, s.CDC)
	case !had:
		kept = markAsConnectors(usual)
		if !connect.IsAddedByDebezium(usual.Name) {
			findings = append(findings, t.found(fieldAdded, text.Quote(usual.Name)))
		}
	}
	s.Fields = append(s.Fields, kept)
	return findings, nil
}

// markAsConnectors tells a field from a column, unless its name does that.
func markAsConnectors(f schema.Field) schema.Field {
	if !fieldmeta.IsFilledByConnector(f) {
		f.Metadata, _ = fieldmeta.With(f.Metadata, fieldmeta.SourceType, jsonOf(fieldmeta.FilledByConnector)) // which always fits
	}
	return f
}
