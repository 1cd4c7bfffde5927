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
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

var (
	columnLeftOut = pull.Cause{
		Rule: mapping.Loss, IsAdvisory: true,
		Harm: "Debezium leaves out the columns of these types", Advice: "to have one in the stream, store it as text",
	}
	keyIsOpaque = pull.Cause{Rule: mapping.Loss, IsAdvisory: true, Harm: "a stream's key cannot have these types, so they are carried as strings"}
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
		notes, err := t.setCDCFields(s, earlier)
		if err != nil {
			return pull.Result{}, err
		}
		findings = slices.Concat(findings, notes, t.checkCDC(s.CDC))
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
			findings = append(findings, t.found(columnLeftOut, c.SQL+" "+c.TypeSQL).About(c.SQL))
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
			findings = append(findings, t.found(keyIsOpaque, c.SQL+" "+c.TypeSQL).About(c.SQL))
		}
	}
	for _, name := range key {
		s.KeyFieldNames = append(s.KeyFieldNames, t.connector.FieldName(name))
	}
	return s, findings, err
}
