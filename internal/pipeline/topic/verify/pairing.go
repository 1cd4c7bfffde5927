package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/fit"
	"github.com/streamschema/registry/internal/pipeline/topic/source"
	"github.com/streamschema/registry/schema"
)

// A pairing says which of a table's columns are which fields of a topic's records.
type pairing struct {
	table *source.Table
	// keyForm is that of the latest record. keys are its columns, in the order that an ID has them.
	keyForm *codec.Form
	keys    []keyColumn
	columns []pairedColumn
	// unpaired has the names of the columns that the topic lacks.
	unpaired []string
	// deletion is the index in columns of a deletion field that is the table's own, or -1.
	deletion int
}

type keyColumn struct {
	source.Column
	sample codec.Value
}

type pairedColumn struct {
	source.Column
	// names are those that its field may have.
	names []string
	// ifAbsent has what a consumer may read for it in a record that lacks it.
	ifAbsent []codec.Value
}

// pair finds the topic's table, and pairs it with the latest key and row.
func (l *look) pair(ctx context.Context, s *survey) (*pairing, error) {
	if l.log.NewestKey.Bytes == nil {
		return nil, errors.New("no record has a key")
	}
	p := &pairing{keyForm: l.log.Forms[l.log.NewestKey.Form], deletion: -1}
	key, err := l.catalog.Keys().DecodeAs(p.keyForm, l.log.NewestKey.Bytes)
	if err != nil {
		return nil, err
	}
	if p.keyForm.IsFramed && p.keyForm.Format == codec.Opaque {
		return nil, errors.New("its keys were not read, since " + p.keyForm.WhyOpaque)
	}
	rowForm := new(codec.Form)
	if s.newestRow.Bytes != nil {
		rowForm = l.log.Forms[s.newestRow.Form]
	}
	if p.table, err = l.Source.Find(ctx, l.tableNames(p.keyForm, rowForm)); err != nil {
		return nil, err
	}
	// JSON with no schema may leave its nulls out, so any row may lack any column.
	rowForms := []*codec.Form{rowForm}
	for _, form := range l.log.Forms {
		if s.isLiveForm[form.Index] && form.Format == codec.JSON {
			rowForms = append(rowForms, form)
		}
	}
	for _, column := range p.table.Columns {
		p.pairColumn(column, rowForms, fit.Stream{Schema: l.Stream})
	}
	if l.CDC.DeletionFieldName != "" {
		p.deletion = slices.IndexFunc(p.columns, func(c pairedColumn) bool {
			return c.Type == "bool" && slices.Contains(c.names, l.CDC.DeletionFieldName)
		})
	}
	return p, p.pairKey(key)
}

// tableNames returns those that the table may have. Debezium names a topic PREFIX.SCHEMA.TABLE, and a
// key PREFIX.SCHEMA.TABLE.Key, which Kafka's router leaves alone.
func (l *look) tableNames(forms ...*codec.Form) (names []string) {
	if l.Table != "" {
		return []string{l.Table, "public." + l.Table}
	}
	names = append(names, source.TableOf(l.topic.Name))
	for _, form := range forms {
		names = append(names, source.TableOf(strings.TrimSuffix(form.RecordName, path.Ext(form.RecordName))))
	}
	return names
}

func (p *pairing) pairColumn(column source.Column, rowForms []*codec.Form, stream fit.Stream) {
	paired := pairedColumn{Column: column, names: debezium.FieldNames(column.Name)}
	inRow, inStream := slices.IndexFunc(rowForms, func(f *codec.Form) bool { return f.FindAny(paired.names) >= 0 }), -1
	if stream.Schema != nil {
		inStream = slices.IndexFunc(stream.Fields, func(f schema.Field) bool { return slices.Contains(paired.names, f.Name) })
	}
	switch {
	case inStream >= 0:
		paired.names, paired.ifAbsent = stream.NamesOf(inStream), []codec.Value{stream.DefaultOf(inStream)}
	case inRow >= 0: // a reader with a record's own schema has null, and one with the latest has its default
		form := rowForms[inRow]
		paired.ifAbsent = []codec.Value{{}, form.Columns[form.FindAny(paired.names)].Default}
	default:
		p.unpaired = append(p.unpaired, column.Name)
		return
	}
	p.columns = append(p.columns, paired)
}

func (p *pairing) pairKey(key codec.Row) error {
	for _, i := range key.ByName() {
		field := key.Columns[i].Name
		if field == "" && len(p.table.PrimaryKey) == 1 {
			field = p.table.PrimaryKey[0]
		}
		column := slices.IndexFunc(p.table.Columns, func(c source.Column) bool { return slices.Contains(debezium.FieldNames(c.Name), field) })
		switch {
		case column < 0 && field == "":
			return errors.New("its keys have no fields, and the table's primary key is not one column")
		case column < 0 && connect.IsAddedByDebezium(field):
			return fmt.Errorf("its keys have the field %s, so a router sends several tables to it", field)
		case column < 0:
			return fmt.Errorf("its keys have the field %s, and %s has no such column", field, p.table.Name)
		case key.Values[i].Kind == codec.Composite:
			return fmt.Errorf("its keys have the field %s, which is no scalar", field)
		}
		p.keys = append(p.keys, keyColumn{p.table.Columns[column], key.Values[i]})
	}
	return nil
}

// selection returns the columns to read: those of the key, and then those to compare.
func (p *pairing) selection() (columns []source.Column) {
	for _, c := range p.keys {
		columns = append(columns, c.Column)
	}
	for _, c := range p.columns {
		columns = append(columns, c.Column)
	}
	return columns
}

func (p *pairing) appendID(id changelog.ID, printed [][]byte) changelog.ID {
	for i, c := range p.keys {
		id = id.With(c.KeyText(printed[i], c.sample))
	}
	return id
}
