package convert

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// A source's defaults and aliases are carried into a field's metadata.

// withAliases gives a field its Avro aliases as former names, unless its metadata has those already.
func (r *reader) withAliases(f schema.FieldSchema, field *document.Node) schema.FieldSchema {
	aliases := r.member(field, "aliases")
	if aliases == nil || fieldmeta.Get(f.Metadata, fieldmeta.RenamedFrom) != nil {
		return f
	}
	name, _ := r.member(field, "name").AsString()
	seen := map[string]bool{name: true}
	var former []string
	for _, alias := range r.texts(aliases) {
		if r.spend(aliases, len(alias)+1) && !seen[alias] {
			former = append(former, alias)
		}
		seen[alias] = true
	}
	if len(former) > 0 {
		names := strs(former)
		f.Metadata = r.withMember(f.Metadata, fieldmeta.RenamedFrom, names.AppendJSON(nil))
	}
	return f
}

// dropUnusableNames drops the former names that the gate would refuse.
func (r *reader) dropUnusableNames(fields []schema.Field) {
	faults := fieldmeta.NamesOf(fields).Faults
	for _, i := range slices.Sorted(maps.Keys(faults)) {
		r.trail.EnterField(fields[i].Name, i)
		r.report(loss, nil, "the aliases are dropped, since "+faults[i].Error(), "")
		r.trail.Leave()
		fields[i].Metadata = fieldmeta.Without(fields[i].Metadata, fieldmeta.RenamedFrom)
	}
}

// A byteSpelling reads the text that a format has for bytes.
type byteSpelling func(string) ([]byte, error)

// latin1Bytes is Avro's spelling: one character for each byte.
func latin1Bytes(s string) ([]byte, error) { return charmap.ISO8859_1.NewEncoder().Bytes([]byte(s)) }

// withDefault gives a required field the source's default, which may be nil, unless its metadata has one
// already. The field must have its encoding.
func (r *reader) withDefault(f schema.FieldSchema, given *document.Node, spelling byteSpelling) schema.FieldSchema {
	if given == nil || f.Type == nil || fieldmeta.Get(f.Metadata, fieldmeta.Default) != nil {
		return f
	}
	if f.Nullable {
		r.report(loss, given, "the default value is dropped: a nullable field that is absent is null", "")
		return f
	}
	carried := f
	if value, ok := (defaultReader{r, spelling}).value(given, f); ok && r.faults == 0 {
		carried.Metadata, _ = fieldmeta.With(f.Metadata, fieldmeta.Default, value.AppendJSON(nil)) // if it fails, there is no default
	}
	if compat.DefaultOf(carried) != nil {
		return carried
	}
	if r.faults == 0 { // a type that is refused has no values
		r.report(loss, given, "the default value is dropped, as it is not one that a "+f.Type.String()+" can have", "")
	}
	return f
}

// A defaultReader turns a source's default into a value as a record has it. It leaves the check of the
// result to the record's validator.
type defaultReader struct {
	*reader
	bytes byteSpelling
}

func (d defaultReader) value(n *document.Node, f schema.FieldSchema) (document.Node, bool) {
	encoding := EncodingOf(f)
	if !d.spend(n, 1+len(n.Text)) || strings.HasPrefix(encoding, opaquePrefix) {
		return document.Node{}, false
	}
	if n.Kind == document.Null {
		return document.Node{}, true
	}
	switch t := f.Type.(type) {
	case schema.Struct:
		return d.record(n, t.Fields)
	case schema.Array:
		return d.each(n, document.Array, func(item *document.Node) (document.Node, bool) { return d.value(item, t.Items) })
	case schema.Map:
		return d.entries(n, t)
	case schema.Decimal:
		return d.decimal(n, t, encoding)
	}
	switch f.Type {
	case schema.Binary:
		value, err := d.bytes(n.Text)
		return str(base64.StdEncoding.EncodeToString(value)), err == nil && n.Kind == document.String
	case schema.Date:
		days, err := strconv.ParseInt(n.Text, 10, 32)
		return str(time.Unix(0, 0).UTC().AddDate(0, 0, int(days)).Format(time.DateOnly)), err == nil
	case schema.Timestamp:
		instant, err := instantOf(n.Text, encoding)
		return document.Verbatim(strconv.FormatInt(instant.UnixMilli(), 10)), err == nil
	}
	return document.Node{Kind: n.Kind, Text: n.Text}, len(n.Children) == 0
}

func instantOf(written, encoding string) (time.Time, error) {
	if encoding == asText {
		return time.Parse(time.RFC3339, written)
	}
	count, err := strconv.ParseInt(written, 10, 64)
	switch encoding {
	case inMicros:
		return time.UnixMicro(count), err
	case inNanos:
		return time.Unix(0, count), err
	}
	return time.UnixMilli(count), err
}

// each converts the items of a list or the members of an object, which n must be.
func (d defaultReader) each(n *document.Node, kind document.Kind, convert func(*document.Node) (document.Node, bool)) (document.Node, bool) {
	converted := document.Node{Kind: kind}
	for i := range n.Children {
		child, ok := convert(&n.Children[i])
		if !ok {
			return converted, false
		}
		converted.Children = append(converted.Children, member(n.Children[i].Name, child))
	}
	return converted, n.Kind == kind
}

// record fills in the members that are left out from their own defaults, as Avro does.
func (d defaultReader) record(n *document.Node, fields []schema.Field) (document.Node, bool) {
	given := make(map[string]*document.Node, len(n.Children))
	for i := range n.Children {
		given[n.Children[i].Name] = &n.Children[i]
	}
	record := object()
	for _, field := range fields {
		value, ok := document.Node{}, true
		if child := given[field.Name]; child != nil {
			value, ok = d.value(child, field.FieldSchema)
		} else if own := fieldmeta.Get(field.Metadata, fieldmeta.Default); own != nil {
			value, ok = document.Verbatim(string(own)), d.spend(n, len(own))
		}
		if !ok || !d.spend(n, len(field.Name)+len(n.Children)/len(fields)) {
			return record, false
		}
		record.Children = append(record.Children, member(field.Name, value))
	}
	return record, n.Kind == document.Object
}

// entries reads a map: an object, Avro's list of records, or Connect's list of pairs.
func (d defaultReader) entries(n *document.Node, m schema.Map) (document.Node, bool) {
	if n.Kind == document.Object {
		return d.each(n, document.Object, func(value *document.Node) (document.Node, bool) { return d.value(value, m.Value) })
	}
	fields := []schema.Field{{Name: "key", FieldSchema: m.Key}, {Name: "value", FieldSchema: m.Value}}
	return d.each(n, document.Array, func(entry *document.Node) (document.Node, bool) {
		if entry.Kind == document.Array && len(entry.Children) == len(fields) {
			entry = new(object(member("key", entry.Children[0]), member("value", entry.Children[1])))
		}
		return d.record(entry, fields)
	})
}

// decimal reads the bytes of the unscaled digits, or the number that Connect may write in their place.
func (d defaultReader) decimal(n *document.Node, t schema.Decimal, encoding string) (document.Node, bool) {
	const longest = 64 // bytes, which is more than 38 digits take even with a fixed size's padding
	if n.Kind == document.Number {
		return document.Verbatim(n.Text), true
	}
	digits, err := d.bytes(n.Text)
	if err != nil || n.Kind != document.String || len(digits) == 0 || len(digits) > longest {
		return document.Node{}, false
	}
	unscaled := new(big.Int).SetBytes(digits)
	if digits[0] >= 0x80 { // two's complement
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	precision, scale := t.Digits()
	_, _ = fmt.Sscanf(encoding, "decimal(%d,%d)", &precision, &scale) // if the source has another scale
	return document.Verbatim(fmt.Sprintf("%de%d", unscaled, -scale)), true
}
