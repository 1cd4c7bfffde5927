// Package fit says whether a consumer with a stream's schema can read a topic's rows.
package fit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/schema"
)

// A Stream is a schema to read rows with.
type Stream struct {
	*schema.Schema
	// Registry has what the rows' Avro refers to. Timeout bounds the calls for one schema.
	Registry *upstream.Caller
	Timeout  time.Duration
}

// jsonKinds has what JSON with no schema must have for a field, where that does not depend on a connector's modes.
var jsonKinds = map[schema.Primitive]codec.Kind{
	schema.Boolean: codec.Boolean, schema.String: codec.Text, schema.Byte: codec.Whole, schema.Short: codec.Whole, schema.Integer: codec.Whole, schema.Long: codec.Whole,
}

// A demand is what a column's values must be. kind is Null if any will do.
type demand struct {
	column     int
	isRequired bool
	kind       codec.Kind
}

// Check returns a check of a form's rows. That says why a row cannot be read, or returns "".
func (s Stream) Check(ctx context.Context, form *codec.Form) (func(codec.Row) string, error) {
	always, err := s.misreading(ctx, form)
	var demands []demand
	for i, field := range s.Fields {
		// Flattening adds some fields to an envelope's row. The ordering field has a rule of its own.
		isCDC := s.CDC != nil && (field.Name == s.CDC.DeletionFieldName || field.Name == s.CDC.OrderingFieldName)
		if isCDC || fieldmeta.IsFilledByConnector(field) {
			continue
		}
		d := demand{column: form.FindAny(s.NamesOf(i)), isRequired: !field.Nullable}
		if primitive, ok := field.Type.(schema.Primitive); ok && form.Format == codec.JSON && mapping.EncodingOf(field.FieldSchema) == "" {
			d.kind = jsonKinds[primitive]
		}
		if d.column >= 0 {
			demands = append(demands, d)
		} else if d.isRequired && always == "" && fieldmeta.Get(field.Metadata, fieldmeta.Default) == nil {
			always = "it lacks the required field " + field.Name
		}
	}
	return func(row codec.Row) string {
		for _, d := range demands {
			switch kind := row.Values[d.column].Kind; {
			case kind == codec.Null && d.isRequired:
				return "the required field " + form.Columns[d.column].Name + " is null"
			case kind != codec.Null && d.kind != codec.Null && kind != d.kind:
				return form.Columns[d.column].Name + " has a value of another type"
			}
		}
		return always
	}, err
}

// misreading returns "" unless one of a form's types is one that the stream's field cannot read.
func (s Stream) misreading(ctx context.Context, form *codec.Form) (string, error) {
	var value *convert.Value
	switch form.Format {
	case codec.Avro:
		var err error
		ctx, cancel := context.WithTimeout(ctx, s.Timeout)
		defer cancel()
		value, err = s.Registry.Value(ctx, form.Schema)
		if unreadable, ok := errors.AsType[*upstream.UnreadableError](err); ok {
			return unreadable.Error(), nil
		}
		if err != nil {
			return "", err
		}
	case codec.JSONWithSchema:
		var findings schema.Findings
		if value, findings = convert.ImportConnectValue([]byte(form.Schema.Text)); value == nil {
			return findings[0].Message, nil
		}
	default:
		return "", nil
	}
	findings, _ := compat.Check(s.Schema, compat.HistoryOf(value.After(s.Schema)), compat.Policy{Mode: compat.Backward})
	if i := slices.IndexFunc(findings, compat.IsMisreading); i >= 0 {
		return "at " + findings[i].Path + ", " + findings[i].Message, nil
	}
	return "", nil
}

// NamesOf returns the name of a field, and then its former ones.
func (s Stream) NamesOf(field int) []string {
	return append([]string{s.Fields[field].Name}, fieldmeta.NamesOf(s.Fields).Former[field]...)
}

// DefaultOf returns what is read for a field that a record lacks.
func (s Stream) DefaultOf(field int) codec.Value {
	var t codec.Type
	if s.Fields[field].Type == schema.Timestamp {
		t = codec.Type{Kind: codec.Instant, Scale: 3}
	}
	return codec.JSONValue(fieldmeta.Get(s.Fields[field].Metadata, fieldmeta.Default), t)
}
