package connect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/convert/node"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// FieldNamed returns one of a struct's fields, which have their names under nameMember, or nil.
func FieldNamed(n *document.Node, nameMember, name string) *document.Node {
	fields := node.Children(n.Member("fields"))
	for i := range fields {
		if found, _ := fields[i].Member(nameMember).AsString(); found == name {
			return &fields[i]
		}
	}
	return nil
}

// Signs describe a struct with the field "after", in which Debezium's envelope holds its row.
type Signs struct {
	Name string
	// ByConnect is set if one of Kafka Connect's converters wrote the struct.
	ByConnect, HasOp, HasBefore, HasSourceStruct bool
}

// MeanEnvelope reports whether the struct is such an envelope, and not a row with a column named "after".
func (s Signs) MeanEnvelope() bool {
	switch {
	case strings.HasSuffix("."+s.Name, ".Envelope"):
		return true
	case !s.HasOp: // as when a transform has dropped it
		return s.HasBefore && s.HasSourceStruct
	}
	return s.HasSourceStruct || s.HasBefore && (s.ByConnect || strings.HasSuffix(s.Name, "Envelope"))
}

// NoteName notes whether a struct's full name is one that Debezium gives a message's key or its value.
func NoteName(r *mapping.Reader, name string) {
	last := name[strings.LastIndexByte(name, '.')+1:]
	r.Origin.IsValue = last == "Value" || last == "Envelope"
	r.Origin.IsKey = strings.HasSuffix(strings.ToLower(name), "key")
}

// IsAddedByDebezium reports whether a field is named like those that Debezium adds to a row.
func IsAddedByDebezium(name string) bool { return strings.HasPrefix(name, "__") }

// RefuseDocuments refuses an envelope if its row's semantic type is JSON text, and reports whether it did.
func RefuseDocuments(r *mapping.Reader, envelope *document.Node, semantic string) bool {
	if semantic != "io.debezium.data.Json" {
		return false
	}
	r.Report(mapping.Unsupported, envelope, "the row is a string of JSON, as Debezium's MongoDB connector sends it, so the schema does not say what fields it has",
		"flatten the records with the transform ExtractNewDocumentState, and convert the schema that results")
	return true
}

// OpenEnvelope notes that the row is taken out of an envelope. readSource reads the field "source".
// Its findings are dropped, since at most an ordering field is taken from it.
func OpenEnvelope(r *mapping.Reader, envelope *document.Node, readSource func(aside *mapping.Reader) schema.Type) {
	aside := *r
	aside.Reporter = mapping.Reporter{}
	source, _ := readSource(&aside).(schema.Struct)
	r.Origin.SourceFields = source.Fields
	r.Origin.IsChangeLog, r.Origin.IsEnvelope, r.Origin.IsValue = true, true, true
	r.Report(mapping.Loss, envelope, "the envelope is dropped, and the fields are those of the row after a change",
		"flatten the records likewise, as Debezium's ExtractNewRecordState does")
}

// AddCDCFields gives a row the fields that its CDC names. An envelope holds those outside the row.
func AddCDCFields(r *mapping.Reader, s *schema.Schema) {
	deletion, ordering := s.CDC.DeletionFieldName, s.CDC.OrderingFieldName
	for i, sent := range s.Fields {
		if sent.Name == deletion || sent.Name == ordering {
			s.Fields[i] = InCDC(sent, s.CDC)
		}
		if sent.Name == deletion && sent.Type == schema.String {
			r.ReportAtPath(mapping.Loss, fieldpath.Name(deletion), "string becomes boolean, as a deletion field must be", `cast its values "true" and "false"`)
		}
	}
	if IsLogPosition(ordering) {
		r.ReportAtPath(mapping.Loss, mapping.CDCPath, LogPositionHarm, LogPositionAdvice)
	}
	if r.Origin.IsEnvelope {
		addFromEnvelope(r, s, deletion, schema.FieldSchema{}, schema.Boolean)
		addFromEnvelope(r, s, ordering, declaredInSource(r, ordering), schema.Long)
	}
}

// declaredInSource finds the field of the envelope's "source" that has this name once it is flattened, and
// returns its type and encoding. The type is nil if there is none.
func declaredInSource(r *mapping.Reader, name string) schema.FieldSchema {
	name = strings.TrimPrefix(name, "__")
	for _, field := range r.Origin.SourceFields {
		if field.Name == name || "source_"+field.Name == name {
			return r.WithEncoding(schema.FieldSchema{Type: r.Encoded(field.Type, mapping.EncodingOf(field.FieldSchema))})
		}
	}
	return schema.FieldSchema{}
}

// addFromEnvelope adds a CDC field that the row lacks, with the type that the envelope declares for it
// or else the usual one. A name that nearly matches a column's is taken for a typo, unless it starts with
// the two underscores that flattening adds.
func addFromEnvelope(r *mapping.Reader, s *schema.Schema, name string, declared schema.FieldSchema, usual schema.Type) {
	if _, there := s.Field(name); there {
		return
	}
	path := fieldpath.Name(name)
	if near, isNear := text.Nearest(name, slices.Values(mapping.Names(s.Fields))); isNear && declared.Type == nil && !IsAddedByDebezium(name) {
		r.ReportAtPath(mapping.Unsupported, path, "neither the row nor the envelope has such a field",
			fmt.Sprintf("did you mean %s? To add a field, start its name with __", fieldpath.Name(near)))
		return
	}
	declared.Type = cmp.Or(declared.Type, usual)
	s.Fields = append(s.Fields, schema.Field{Name: name, FieldSchema: declared})
	r.ReportAtPath(mapping.Loss, path, "the row has no such field, so a "+declared.Type.String()+" is added", "fill it from the envelope when you flatten the records")
}
