package codec

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// This file writes keys.

// AvroForm returns the form of some Avro that is yet to be registered. Its id is 0.
func AvroForm(text string) (*Form, error) {
	form := &Form{Index: -1, Format: Avro, Name: "a new schema", IsFramed: true, frameLength: 5, Schema: upstream.Schema{Text: text}}
	return form, form.compileAvro(nil)
}

// AvroType returns the Avro of a column's values other than null, or "".
func (c Column) AvroType() string {
	if c.avro == nil {
		return ""
	}
	parsed, err := c.avro.unlessNull().node.Schema()
	if err != nil {
		return ""
	}
	return parsed.String()
}

// A Part is a value for a key. JSON is as it was written, if it came from JSON.
type Part struct {
	*Value
	JSON []byte
}

// Part returns a column of the row that the decoder has just given.
func (d *Decoder) Part(row Row, column int) Part {
	part := Part{Value: &row.Values[column]}
	if row.Format == JSON || row.Format == JSONWithSchema {
		part.JSON = d.members[column].value
	}
	return part
}

// AppendKey appends one of the form's keys, with a part for each column. None may be null.
func (f *Form) AppendKey(out []byte, parts []Part) ([]byte, error) {
	switch {
	case f.Format == Avro && f.IsFramed:
		return f.appendAvro(binary.BigEndian.AppendUint32(append(out, 0), uint32(f.SchemaID)), parts)
	case f.Format == JSON:
		return f.appendJSON(out, parts)
	case f.Format == JSONWithSchema:
		out, err := f.appendJSON(fmt.Appendf(out, `{"schema":%s,"payload":`, f.Schema.Text), parts)
		return append(out, '}'), err
	}
	return nil, fmt.Errorf("keys in %s can only be copied", f.Name)
}

func (c Column) errUnwritable() error {
	return fmt.Errorf("the value of %s is not one of the key's %s", c.Name, c.TypeName)
}

func (f *Form) appendAvro(out []byte, parts []Part) ([]byte, error) {
	for i, c := range f.Columns {
		t, v := c.avro.unlessNull(), parts[i].Value
		if t != c.avro {
			out = binary.AppendVarint(out, int64(slices.Index(c.avro.parts, t)))
		}
		switch {
		case v.Type != t.Type, t.name == "int" && (v.Number < math.MinInt32 || v.Number > math.MaxInt32):
			return nil, c.errUnwritable()
		case t.encoding == asVarint:
			out = binary.AppendVarint(out, v.Number)
		case t.encoding == asByte:
			out = append(out, byte(v.Number))
		case t.encoding == asBytes:
			out = append(binary.AppendVarint(out, int64(len(v.Bytes))), v.Bytes...)
		case t.encoding == asFixed && len(v.Bytes) == t.size:
			out = append(out, v.Bytes...)
		default:
			return nil, c.errUnwritable()
		}
	}
	return out, nil
}

func (f *Form) appendJSON(out []byte, parts []Part) ([]byte, error) {
	if len(parts) == 1 && f.Columns[0].Name == "" && parts[0].JSON != nil {
		return append(out, parts[0].JSON...), nil
	}
	out = append(out, '{')
	for i, c := range f.Columns {
		if parts[i].JSON == nil || !c.allows(parts[i].JSON) {
			return nil, c.errUnwritable()
		}
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, c.Name) // which came from JSON
		out = append(append(out, ':'), parts[i].JSON...)
	}
	return append(out, '}'), nil
}
