package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/schema"
)

// misfit returns a check of whether a consumer with the stream's schema can read a form's rows.
func (l *look) misfit(ctx context.Context, form *codec.Form) (func(codec.Row) string, error) {
	always, err := l.misreading(ctx, form)
	var required []int
	kinds := map[int][]codec.Kind{}
	for i, field := range l.Stream.Fields {
		// Flattening adds some fields to an envelope's row. The ordering field has a rule of its own.
		isCDC := field.Name == l.CDC.DeletionFieldName || field.Name == l.CDC.OrderingFieldName
		if column := columnIn(form, namesOf(l.Stream, i)); column >= 0 && form.Format == codec.JSON && !isCDC {
			if primitive, ok := field.Type.(schema.Primitive); ok && jsonKinds[primitive] != nil && !fieldmeta.IsFilledByConnector(field) && mapping.EncodingOf(field.FieldSchema) == "" {
				kinds[column] = jsonKinds[primitive]
			}
		}
		if field.Nullable || isCDC || fieldmeta.IsFilledByConnector(field) {
			continue
		}
		if column := columnIn(form, namesOf(l.Stream, i)); column >= 0 {
			required = append(required, column)
		} else if always == "" && fieldmeta.Get(field.Metadata, fieldmeta.Default) == nil {
			always = "it lacks the required field " + field.Name
		}
	}
	return func(row codec.Row) string {
		for _, column := range required {
			if row.Values[column].Kind == codec.Null {
				return "the required field " + form.Columns[column].Name + " is null"
			}
		}
		for column, allowed := range kinds {
			if kind := row.Values[column].Kind; kind != codec.Null && !slices.Contains(allowed, kind) {
				return form.Columns[column].Name + " has a value of another type"
			}
		}
		return always
	}, err
}

// jsonKinds has what JSON with no schema must have for a field, where that does not depend on a connector's modes.
var jsonKinds = map[schema.Primitive][]codec.Kind{
	schema.Boolean: {codec.Boolean}, schema.String: {codec.Text}, schema.Byte: {codec.Whole}, schema.Short: {codec.Whole}, schema.Integer: {codec.Whole}, schema.Long: {codec.Whole},
}

// misreading returns "" unless one of a form's types is one that the stream's field cannot read.
func (l *look) misreading(ctx context.Context, form *codec.Form) (string, error) {
	var value *convert.Value
	switch form.Format {
	case codec.Avro:
		var err error
		ctx, cancel := context.WithTimeout(ctx, l.Timeout)
		defer cancel()
		value, err = l.Registry.Value(ctx, form.Schema)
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
	findings, _ := compat.Check(l.Stream, compat.HistoryOf(value.After(l.Stream)), compat.Policy{Mode: compat.Backward})
	if i := slices.IndexFunc(findings, compat.IsMisreading); i >= 0 {
		return "at " + findings[i].Path + ", " + findings[i].Message, nil
	}
	return "", nil
}

// namesOf returns the name of a stream's field, and then its former ones.
func namesOf(stream *schema.Schema, field int) []string {
	return append([]string{stream.Fields[field].Name}, fieldmeta.NamesOf(stream.Fields).Former[field]...)
}

// columnIn returns the index of the first of some names that a form has, or -1.
func columnIn(form *codec.Form, names []string) int {
	for _, name := range names {
		if column := form.Find(name); column >= 0 {
			return column
		}
	}
	return -1
}

// defaultOf returns what a consumer with the stream's schema reads for a field that a record lacks.
func defaultOf(field schema.Field) codec.Value {
	var t codec.Type
	if field.Type == schema.Timestamp {
		t = codec.Type{Kind: codec.Instant, Scale: 3}
	}
	return codec.JSONValue(fieldmeta.Get(field.Metadata, fieldmeta.Default), t)
}
