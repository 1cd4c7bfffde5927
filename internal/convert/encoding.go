package convert

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// Two of another system's types may become one of ours, and a change from one to the other would then
// move a key's records unseen. So a field records its source's encoding, which the gate compares. These
// texts end up in stored schemas, and so must never change.
const (
	inMillis = "timestamp-millis"
	inMicros = "timestamp-micros"
	inNanos  = "timestamp-nanos"
	// asText is a timestamp that is written as a string.
	asText = "timestamp-string"
	// opaquePrefix starts the digest of a type that has no counterpart.
	opaquePrefix = "opaque("
)

// encoded returns the type that has just been read, and keeps its encoding for the field that has it.
func (r *reader) encoded(t schema.Type, encoding string) schema.Type {
	r.encoding = encoding
	return t
}

// withEncoding gives a field the encoding of its type, unless its own metadata names one.
func (r *reader) withEncoding(f schema.FieldSchema) schema.FieldSchema {
	encoding := r.encoding
	r.encoding = ""
	if encoding == "" || fieldmeta.Get(f.Metadata, fieldmeta.SourceType) != nil || !r.spend(nil, len(encoding)) {
		return f
	}
	value, _ := jsontext.AppendQuote(nil, encoding) // which mends invalid UTF-8
	f.Metadata = r.withMember(f.Metadata, fieldmeta.SourceType, value)
	return f
}

// EncodingOf returns the encoding that a field has been given, or "".
func EncodingOf(f schema.FieldSchema) string {
	encoding, _ := jsontext.AppendUnquote(nil, fieldmeta.Get(f.Metadata, fieldmeta.SourceType))
	return string(encoding)
}

func (r *reader) withMember(m schema.Metadata, name string, value jsontext.Value) schema.Metadata {
	with, err := fieldmeta.With(m, name, value)
	if err != nil {
		r.report(unsupported, nil, "the metadata would make an "+err.Error(), "")
	}
	return with
}

// carry refuses a type that has no counterpart or, with [Options.Opaque], carries it as a string. identity
// says all that decides how its values are encoded.
func (r *reader) carry(at *document.Node, what, identity, hint string) schema.Type {
	if !r.opaque {
		if hint != "" {
			hint += ", or "
		}
		return r.refuse(at, what, hint+"carry it as a string with --opaque")
	}
	return r.encoded(r.lossy(at, what, schema.String, "it has no counterpart, so its values are opaque here"), opaqueEncoding(identity))
}

func opaqueEncoding(identity string) string {
	digest := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s%x)", opaquePrefix, digest[:8])
}
