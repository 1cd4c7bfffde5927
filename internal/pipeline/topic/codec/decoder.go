package codec

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A schemaID is as Confluent's serializers write it: a zero and a number of 4 bytes, or a one and a GUID of 16.
type schemaID []byte

// idIn returns the id at the start of some bytes, or nil. Only a header may have a GUID.
func idIn(b []byte, isHeader bool) schemaID {
	switch {
	case len(b) >= 5 && b[0] == 0 && int32(binary.BigEndian.Uint32(b[1:])) > 0:
		return b[:5]
	case len(b) >= 17 && b[0] == 1 && isHeader:
		return b[:17]
	}
	return nil
}

func (id schemaID) number() int32 {
	if id[0] != 0 {
		return 0
	}
	return int32(binary.BigEndian.Uint32(id[1:]))
}

func (id schemaID) String() string {
	if id[0] == 0 {
		return fmt.Sprint(id.number())
	}
	guid := []byte(id[1:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", guid[:4], guid[4:6], guid[6:8], guid[8:10], guid[10:])
}

// The headers that may have the ids.
const (
	KeyIDHeader   = "__key_schema_id"
	ValueIDHeader = "__value_schema_id"
)

// ErrMalformed means that some bytes are not what their schema says. The row that comes with it is opaque.
var ErrMalformed = errors.New("the bytes do not fit their schema")

// A Decoder decodes either keys or values, for one goroutine. A row is valid until its next call.
type Decoder struct {
	catalog *Catalog
	header  string
	isRaw   bool
	// forms has those that it has used, by their signatures. last is the latest that had an id.
	forms     map[string]*Form
	signature []byte
	last      *Form
	lastID    schemaID
	values    []Value
	json      jsonReader
	// members are those of the last row in JSON.
	members []member
}

// Keys returns a new decoder.
func (c *Catalog) Keys() *Decoder {
	return &Decoder{catalog: c, header: KeyIDHeader, isRaw: c.HasRawKeys, forms: map[string]*Form{}}
}

// Values returns a new decoder.
func (c *Catalog) Values() *Decoder {
	return &Decoder{catalog: c, header: ValueIDHeader, forms: map[string]*Form{}}
}

// Decode decodes a record's key or its value, which is not nil. Any error but [ErrMalformed] is not the record's fault.
func (d *Decoder) Decode(ctx context.Context, data []byte, headers []kgo.RecordHeader) (Row, error) {
	if d.isRaw {
		return d.opaque(data)
	}
	id, isFramed := idIn(data, false), true
	for _, header := range headers {
		if header.Key == d.header && idIn(header.Value, true) != nil {
			id, isFramed = idIn(header.Value, true), false
		}
	}
	if id == nil {
		return d.decodeUnregistered(data)
	}
	if d.last == nil || d.last.IsFramed != isFramed || string(id) != string(d.lastID) {
		d.signature = fmt.Appendf(d.signature[:0], "id %t %s", isFramed, []byte(id))
		form, err := d.form(func() (*Form, error) { return d.catalog.fetch(ctx, id, isFramed) })
		if err != nil {
			return Row{}, err
		}
		d.last, d.lastID = form, append(d.lastID[:0], id...)
	}
	return d.DecodeAs(d.last, data)
}

// DecodeAs is [Decoder.Decode] for bytes whose form is known.
func (d *Decoder) DecodeAs(form *Form, data []byte) (Row, error) {
	switch form.Format {
	case Opaque:
		row := d.newRow(form)
		row.Values[0] = Value{Type: Type{Kind: Text}, Bytes: data[form.frameLength:]}
		return row, nil
	case Avro:
		row := d.newRow(form)
		reader := avroReader{data: data[form.frameLength:]}
		if reader.record(form.avro, row.Values); reader.hasFailed || reader.at != len(reader.data) {
			return d.malformed(data)
		}
		return row, nil
	default:
		return d.decodeUnregistered(data)
	}
}

func (d *Decoder) newRow(form *Form) Row {
	d.values = slices.Grow(d.values[:0], len(form.Columns))[:len(form.Columns)]
	if form.IsEnvelope { // whose row may be absent
		clear(d.values)
	}
	return Row{form, d.values}
}

// form returns the one for the decoder's signature.
func (d *Decoder) form(build func() (*Form, error)) (*Form, error) {
	if form := d.forms[string(d.signature)]; form != nil {
		return form, nil
	}
	signature := string(d.signature)
	form, err := d.catalog.form(signature, build)
	d.forms[signature] = form
	return form, err
}

func (d *Decoder) opaque(data []byte) (Row, error) {
	d.signature = append(d.signature[:0], "bytes"...)
	form, err := d.form(func() (*Form, error) {
		form := &Form{Name: "plain bytes"}
		form.makeOpaque("they are neither Confluent's Avro nor a JSON object")
		return form, nil
	})
	if err != nil {
		return Row{}, err
	}
	return d.DecodeAs(form, data)
}

func (d *Decoder) malformed(data []byte) (Row, error) {
	row, err := d.opaque(data)
	if err != nil {
		return row, err
	}
	return row, ErrMalformed
}
