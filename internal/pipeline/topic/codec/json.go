package codec

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/convert/connect"
)

// A member is one of a JSON object's.
type member struct {
	// prefix is that of a field of an envelope or of its source.
	prefix      string
	name, value []byte
}

// A jsonReader splits JSON objects, and keeps its buffers.
type jsonReader struct {
	buffer   bytes.Buffer
	decoder  jsontext.Decoder
	top, row []member
	// head is how the last record that had a schema began, up to its payload. schema is a part of that.
	head, schema []byte
}

// members appends those of an object. It reports whether the text is one.
func (r *jsonReader) members(out []member, prefix string, object []byte) (_ []member, ok bool) {
	r.buffer = *bytes.NewBuffer(object)
	r.decoder.Reset(&r.buffer, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	next := func() []byte { // which returns a part of object, and so outlasts the decoder's next call
		value, err := r.decoder.ReadValue()
		ok = ok && err == nil
		end := int(r.decoder.InputOffset())
		return object[end-len(value) : end]
	}
	start, err := r.decoder.ReadToken()
	ok = err == nil && start.Kind() == '{'
	for ok && r.decoder.PeekKind() != '}' {
		if name, value := next(), next(); ok {
			out = append(out, member{prefix, unquote(name), value})
		}
	}
	_, err = r.decoder.ReadToken()
	return out, ok && err == nil && len(bytes.TrimSpace(object[r.decoder.InputOffset():])) == 0
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // which fails only for bad UTF-8, and replaces that
	return text
}

func valueOf(members []member, name string) jsontext.Value {
	if i := slices.IndexFunc(members, func(m member) bool { return string(m.name) == name }); i >= 0 {
		return members[i].value
	}
	return nil
}

// split returns the members of a record's payload, and its schema if it has one. A payload that is no object is one member with no name.
func (r *jsonReader) split(data []byte) (members []member, schema []byte, ok bool) {
	switch text := jsontext.Value(data); {
	case text.Kind() == '"' && text.IsValid(): // a bare number needs no decoding, as its digits are its text
		return []member{{value: bytes.TrimSpace(data)}}, nil, true
	case text.Kind() != '{':
		return nil, nil, false
	}
	// A schema is many times as long as its payload, and seldom changes.
	payload, hasSameHead := bytes.CutPrefix(data, r.head)
	if payload, ok = bytes.CutSuffix(payload, []byte("}")); ok && hasSameHead && r.head != nil {
		if r.top, ok = r.members(r.top[:0], "", payload); ok {
			return r.top, r.schema, true
		}
	}
	if r.top, ok = r.members(r.top[:0], "", data); !ok {
		return nil, nil, false
	}
	schema, payload = valueOf(r.top, "schema"), valueOf(r.top, "payload")
	if len(r.top) != 2 || schema == nil || payload == nil {
		return r.top, nil, true
	}
	if jsontext.Value(schema).Kind() != '{' { // as for a record that Connect has no schema for
		schema = nil
	}
	if jsontext.Value(payload).Kind() != '{' {
		return []member{{value: payload}}, schema, true
	}
	if head, isLast := bytes.CutSuffix(data[:len(data)-1], payload); isLast && schema != nil {
		r.head, r.schema = bytes.Clone(head), bytes.Clone(schema)
	}
	r.top, ok = r.members(r.top[:0], "", payload)
	return r.top, schema, ok
}

// flatten takes a row out of its envelope, if it has one.
func (r *jsonReader) flatten(top []member) (row []member, isEnvelope bool) {
	before, after, source := valueOf(top, "before"), valueOf(top, "after"), valueOf(top, "source")
	signs := connect.Signs{ByConnect: true, HasOp: valueOf(top, "op") != nil, HasBefore: before != nil, HasSourceStruct: source.Kind() == '{'}
	if after.Kind() != '{' && after.Kind() != 'n' || !signs.MeanEnvelope() {
		return top, false
	}
	if after.Kind() == 'n' {
		after = before
	}
	// All three are valid JSON, and one that is no object has no members.
	r.row, _ = r.members(r.row[:0], "", after)
	r.row, _ = r.members(r.row, sourcePrefix, source)
	for _, m := range top {
		if name := string(m.name); name != "before" && name != "after" && name != "source" {
			r.row = append(r.row, member{envelopePrefix, m.name, m.value})
		}
	}
	return r.row, true
}

// decodeUnregistered decodes bytes that name no schema in a registry.
func (d *Decoder) decodeUnregistered(data []byte) (Row, error) {
	top, schema, ok := d.json.split(data)
	if !ok {
		return d.opaque(data)
	}
	members, isEnvelope := d.json.flatten(top)
	d.members = members
	d.signature = append(append(d.signature[:0], "json "...), schema...)
	for _, m := range members {
		d.signature = strconv.AppendInt(append(d.signature, ' '), int64(len(m.name)), 10)
		d.signature = append(append(append(d.signature, ':'), m.prefix...), m.name...)
	}
	form, err := d.form(func() (*Form, error) { return jsonForm(schema, members, isEnvelope), nil })
	if err != nil {
		return Row{}, err
	}
	row := d.newRow(form)
	for i, m := range members {
		if !form.Columns[i].allows(m.value) {
			return d.malformed(data)
		}
		row.Values[i] = JSONValue(m.value, form.Columns[i].Type)
	}
	return row, nil
}

// JSONValue decodes valid JSON as a type, if it can be one, and otherwise as what it is.
func JSONValue(raw jsontext.Value, t Type) Value {
	switch raw.Kind() {
	case 't', 'f':
		return boolean(raw.Kind() == 't')
	case '"':
		return jsonString(unquote(raw), t)
	case '0':
		return jsonNumber(raw, t)
	case '{':
		return jsonObject(raw)
	case '[':
		return Value{Type: Type{Kind: Composite}, Bytes: raw}
	default:
		return Value{}
	}
}

func jsonString(text []byte, t Type) Value {
	if t.Kind == Binary || t.Kind == Decimal {
		if decoded, err := base64.StdEncoding.AppendDecode(nil, text); err == nil {
			return Value{Type: t, Bytes: decoded}
		}
	}
	return Value{Type: Type{Kind: Text}, Bytes: text}
}

func jsonNumber(raw []byte, t Type) Value {
	if t.Kind == Float32 || t.Kind == Float64 {
		f, _ := strconv.ParseFloat(string(raw), 64) // one that is too large is an infinity
		return Value{Type: t, Number: int64(math.Float64bits(f))}
	}
	whole, err := strconv.ParseInt(string(raw), 10, 64)
	switch {
	case err != nil:
		return Value{Type: Type{Kind: Digits}, Bytes: raw}
	case t.Kind == Date || t.Kind == Clock || t.Kind == Instant:
		return Value{Type: t, Number: whole}
	}
	return Value{Type: Type{Kind: Whole}, Number: whole}
}

func jsonObject(raw []byte) Value {
	var scaled struct {
		Scale int32  `json:"scale"`
		Value []byte `json:"value"`
	}
	if bytes.HasPrefix(raw, []byte(`{"scale":`)) && json.Unmarshal(raw, &scaled, json.RejectUnknownMembers(true)) == nil {
		return Value{Type: Type{Decimal, scaled.Scale}, Bytes: scaled.Value}
	}
	return Value{Type: Type{Kind: Composite}, Bytes: raw}
}
