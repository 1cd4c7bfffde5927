package convert

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// withIcebergDefault gives a required field its initial-default, which is what Iceberg reads from rows
// that lack the field. It warns of a default that it drops.
func (r *reader) withIcebergDefault(field *document.Node, f schema.FieldSchema) schema.FieldSchema {
	initial, write := field.Member("initial-default"), field.Member("write-default")
	if write != nil && (initial == nil || !bytes.Equal(write.AppendJSON(nil), initial.AppendJSON(nil))) {
		r.report(loss, write, "the write-default is dropped: producers must give the value themselves", "")
	}
	if initial == nil || r.faults > 0 { // after a fault, a type may be missing
		return f
	}
	if f.Nullable {
		r.report(loss, initial, "the initial-default is dropped: an absent nullable field is null", "")
		return f
	}
	if value, ok := r.icebergValue(field.Member("type"), initial); ok {
		with := f
		var err error
		with.Metadata, err = fieldmeta.With(f.Metadata, fieldmeta.Default, value.AppendJSON(nil))
		if err == nil && compat.DefaultOf(with) != nil {
			return with
		}
	}
	r.report(loss, initial, "the initial-default is dropped, as it is not a value that the field can have here", "set streamschema.default in the result")
	return f
}

// icebergValue rewrites a value from Iceberg's JSON as a record has it, and reports whether it could.
// The type has been read without a fault.
func (r *reader) icebergValue(dataType, value *document.Node) (document.Node, bool) {
	if value == nil || value.Kind == document.Null {
		return document.Node{}, true
	}
	if !r.spend(value, len(value.Text)+1) {
		return document.Node{}, false
	}
	switch kind, _ := r.member(dataType, "type").AsString(); kind {
	case "struct":
		return r.icebergStructValue(r.member(dataType, "fields"), value)
	case "list":
		return r.icebergListValue(r.member(dataType, "element"), value)
	case "map":
		keys, keysOK := r.icebergListValue(r.member(dataType, "key"), r.member(value, "keys"))
		values, valuesOK := r.icebergListValue(r.member(dataType, "value"), r.member(value, "values"))
		if !keysOK || !valuesOK || len(keys.Children) != len(values.Children) {
			return document.Node{}, false
		}
		for i, key := range keys.Children {
			keys.Children[i] = object(member("key", key), member("value", values.Children[i]))
		}
		return keys, true
	}
	if !r.spend(value, len(dataType.Text)) {
		return document.Node{}, false
	}
	return icebergScalar(icebergTypeName(dataType), value)
}

func (r *reader) icebergListValue(itemType, value *document.Node) (document.Node, bool) {
	if value == nil || value.Kind != document.Array || !r.spend(value, len(value.Children)) {
		return document.Node{}, false
	}
	items := make([]document.Node, len(value.Children))
	for i := range items {
		var ok bool
		if items[i], ok = r.icebergValue(itemType, &value.Children[i]); !ok {
			return document.Node{}, false
		}
	}
	return list(items...), true
}

// icebergStructValue takes an object whose names are field ids. A field that it leaves out has its own default.
func (r *reader) icebergStructValue(fields, value *document.Node) (document.Node, bool) {
	if value.Kind != document.Object || !r.spend(value, len(value.Children)) {
		return document.Node{}, false
	}
	unused := map[string]*document.Node{}
	for i := range value.Children {
		unused[value.Children[i].Name] = &value.Children[i]
	}
	var members []document.Node
	for i := range fields.Children {
		field := &fields.Children[i]
		id, name := r.member(field, "id").Text, r.member(field, "name").Text
		converted, ok := r.icebergValue(r.member(field, "type"), cmp.Or(unused[id], r.member(field, "initial-default")))
		if !ok || !r.spend(value, len(id)+len(name)+len(`"":null`)) {
			return document.Node{}, false
		}
		delete(unused, id)
		members = append(members, member(name, converted))
	}
	return object(members...), len(unused) == 0
}

func icebergScalar(typeName string, value *document.Node) (document.Node, bool) {
	whole := func(n int64) document.Node {
		return document.Node{Kind: document.Number, Text: strconv.FormatInt(n, 10)}
	}
	switch {
	case len(value.Children) > 0, typeName == "variant", typeName == "unknown", icebergSpatial.MatchString(typeName):
		return document.Node{}, false
	case typeName == "binary", strings.HasPrefix(typeName, "fixed"):
		data, err := hex.DecodeString(value.Text)
		return str(base64.StdEncoding.EncodeToString(data)), err == nil && value.Kind == document.String
	case typeName == "time":
		at, err := time.Parse(time.DateTime, "1970-01-01 "+value.Text)
		return whole(at.UnixMicro()), err == nil
	case strings.HasPrefix(typeName, "timestamp"):
		layout := "2006-01-02T15:04:05"
		if strings.HasPrefix(typeName, "timestamptz") {
			layout = time.RFC3339
		}
		at, err := time.Parse(layout, value.Text)
		return whole(at.UnixMilli()), err == nil && at.Nanosecond()%int(time.Millisecond) == 0
	}
	return *value, true
}
