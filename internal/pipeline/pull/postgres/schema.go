package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

var (
	columnLeftOut = pull.Cause{
		Rule: mapping.Loss, IsAdvisory: true,
		Harm: "Debezium leaves out the columns of these types", Advice: "to have one in the stream, store it as text",
	}
	keyIsOpaque = pull.Cause{Rule: mapping.Loss, IsAdvisory: true, Harm: "a stream's key cannot have these types, so they are carried as strings"}
	fieldAdded  = pull.Cause{
		Rule: mapping.Loss, IsAdvisory: true,
		Harm: "no column of this name reaches the stream, so it is added for CDC", Advice: "if the name is not a slip, have the connector fill it",
	}
)

// Pull implements [pull.Item].
func (t *Table) Pull(earlier *schema.Schema, cdc *schema.CDC) (pull.Result, error) {
	isNew := earlier == nil
	earlier = cmp.Or(earlier, new(schema.Schema))
	history := t.historySince(earlier)
	s, findings, err := t.convert(history)
	if err != nil {
		return pull.Result{}, fmt.Errorf("the table %s: %w", t.name(), err)
	}
	t.addConnectorFields(s)
	s.Fields = convert.KeepAdditions(s.Fields, earlier.Fields)
	if len(s.KeyFieldNames) > 0 {
		s.CDC = cmp.Or(earlier.CDC, cdc)
	}
	if s.CDC != nil {
		for _, field := range connect.UsualCDCFields(s.CDC) {
			notes, err := t.setCDCField(s, earlier, field)
			if err != nil {
				return pull.Result{}, err
			}
			findings = append(findings, notes...)
		}
		findings = append(findings, t.checkCDC(s.CDC)...)
	}
	if faults := s.Validate(); !faults.Allowed() {
		return pull.Result{}, fmt.Errorf("the table %s makes an %w", t.name(), &schema.InvalidError{Findings: faults})
	}
	if s.CDC != nil && !isNew {
		findings = append(findings, t.checkValues(history, s)...)
	}
	findings = slices.Concat(t.check(s.CDC != nil), findings, pull.LikelyRenames(t.name().String(), earlier, s))
	return pull.Result{Schema: s, Findings: findings}, nil
}

// streams reports whether a change's record has a column, if Debezium knows its type.
func (t *Table) streams(c *column) bool {
	return t.catalog.sends(t.publication, c) && t.connector.Includes(t.name(), c.Name)
}

// convert returns the columns that reach the stream, with the key and the defaults.
func (t *Table) convert(h history) (s *schema.Schema, findings []pull.Finding, err error) {
	var (
		key     = t.key()
		row     = connectType{Type: "struct", Fields: []connectType{}}
		columns []*column
	)
	for _, c := range t.root.columns {
		field, isSent := t.types.connectType(c.Type, c.Modifier)
		switch {
		case slices.Contains(key, c.Name):
			field.Type = cmp.Or(field.Type, "bytes")
		case !t.streams(c):
			continue
		case !isSent:
			findings = append(findings, t.found(columnLeftOut, c.SQL+" "+c.TypeSQL))
			continue
		}
		field.Field, field.Optional, field.Doc = t.connector.FieldName(c.Name), field.Optional || !c.NotNull, c.Comment
		row.Fields = append(row.Fields, field)
		columns = append(columns, c)
	}
	described, err := json.Marshal(row)
	if err != nil {
		return nil, nil, err
	}
	s, faults := convert.Import(described, convert.Options{Format: document.Debezium, Opaque: true, NoCDC: true})
	if s == nil {
		return nil, nil, &schema.InvalidError{Findings: faults}
	}

	for i, c := range columns {
		field := &s.Fields[i]
		field.FieldSchema = t.types.withDefault(field.FieldSchema, c)
		described := t.types.describe(c)
		if t.connector.Masks(t.name(), c.Name) && !slices.Contains(key, c.Name) {
			described.Type = strings.TrimSpace("masked " + described.Type)
		}
		described.ReliesOnDefault = h.reliesOnDefault(c)
		err = errors.Join(err, mark(field, fieldmeta.SourceColumn, described))
		if !slices.Contains(key, c.Name) {
			continue
		}
		err = errors.Join(err, mark(field, fieldmeta.KeySpelling, t.connector.Spelling(t.name(), t.types.keyColumn(c))))
		if !connect.CanKey(field.Type) {
			base, _ := t.types.base(c.Type, c.Modifier)
			*field = connect.CarryInKey(*field, base.Name)
			findings = append(findings, t.found(keyIsOpaque, c.SQL+" "+c.TypeSQL))
		}
	}
	for _, name := range key {
		s.KeyFieldNames = append(s.KeyFieldNames, t.connector.FieldName(name))
	}
	return s, findings, err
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
