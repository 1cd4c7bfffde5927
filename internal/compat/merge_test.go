package compat_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestMerge(t *testing.T) {
	const cdc = "k:long d:boolean e:boolean o:long p:long key(k) "
	for _, c := range []struct{ name, base, source, target, want string }{
		{"additions are appended", "a:long", "s:long? a:long", "a:long t:long?", "a:long t:long? s:long?"},
		{"the target's order wins", "a:long b:long", "b:long a:long", "a:long b:long", "a:long b:long"},
		{"the same addition", "", "a:long", "a:long", "a:long"},
		{"removals", "a:long b:long c:long", "b:long", "a:long", ""},
		{"two sides of one field", "a:integer", "a:long", "a:integer?", "a:long?"},
		{"at depth", "m:map<long,array<struct<>>>", "m:map<long,array<struct<s:date>>>", "m:map<long,array<struct<t:date>?>>", "m:map<long,array<struct<t:date s:date>?>>"},
		{"one struct added twice", "", "s:struct<a:long>", "s:struct<b:long>", "s:struct<b:long a:long>"},
		{"a reordered struct may go", "s:struct<a:long b:long>", "", "s:struct<b:long a:long>", ""},
		{
			"metadata by member", `a:long'{"x":1,"y":1,"o":{"p":1}}'`, `a:long'{"y":1,"o":{"p":9007199254740993}}'`, `a:long'{"x":1,"y":null,"o":{"p":1,"q":2}}'`,
			`a:long'{"y":null,"o":{"p":9007199254740993,"q":2}}'`,
		},
		{"a rename and a wider type", "a:integer", "b:integer" + from("a"), "a:long", "b:long" + from("a")},
		{"a change inside a renamed struct", "s:struct<>", "s:struct<x:long?>", "t:struct<>" + from("s"), "t:struct<x:long?>" + from("s")},
		{"a stored default that is invalid", "a:long" + byDefault(`"x"`), "a:long" + byDefault(`"x"`) + " b:long", "a:long" + byDefault(`"x"`), "a:long" + byDefault(`"x"`) + " b:long"},
		{"the same rename", "a:long", "b:long" + from("a"), "b:long" + from("a"), "b:long" + from("a")},
		{"the key", "a:long", "a:long key(a)", "a:long b:long", "a:long b:long key(a)"},
		{"two sides of CDC", cdc + "cdc(d,o)", cdc + "cdc(e,o)", cdc + "cdc(d,p)", cdc + "cdc(e,p)"},
	} {
		merged, findings := compat.Merge(schematest.Of(c.base), schematest.Of(c.source), schematest.Of(c.target))
		if !merged.Equal(schematest.Of(c.want)) {
			t.Errorf("%s: got %v, %v", c.name, merged, findings)
		}
	}
}

func TestMergeConflicts(t *testing.T) {
	const cdc = "k:long d:boolean o:long p:long key(k) "
	for _, c := range []struct{ name, base, source, target, paths string }{
		{"two types", "a:byte b:byte", "a:short b:long", "a:long b:short", "a b"},
		{"two additions", "s:struct<>", "s:struct<a:long>", "s:struct<a:long?>", "s.a"},
		{"removed and changed", "a:byte b:byte", "a:long", "b:long", "b a"},
		{"retyped and changed inside", "s:array<byte>", "s:string", "s:array<long>", "s"},
		{"map value", "m:map<long,byte>", "m:map<long,short>", "m:map<long,long>", "m{value}"},
		{"metadata", `a:long'{"x":[1]}'`, `a:long'{"x":[1,2]}'`, "a:long", "a"},
		{"two new names", "a:long", "b:long" + from("a"), "c:long" + from("a"), "c"},
		{"renamed and removed", "a:long", "b:long" + from("a"), "", "b"},
		{"a new name that is taken", "a:long", "b:long" + from("a"), "a:long b:long", "/fields/1/name"},
		{"a default of the old type", "a:long", "a:long" + byDefault("1"), "a:string", "/fields/0/schema/customMetadata/streamschema.default"},
		{"two keys", "a:long b:long", "a:long b:long key(a)", "a:long b:long key(b)", "keyFieldNames"},
		{"CDC off and changed", cdc + "cdc(d,o)", cdc, cdc + "cdc(d,p)", "changeDataCapture"},
		{"a key on a removed field", "a:long", "a:long key(a)", "", "/keyFieldNames/0"},
	} {
		merged, findings := compat.Merge(schematest.Of(c.base), schematest.Of(c.source), schematest.Of(c.target))
		got := strings.ReplaceAll(strings.Join(schematest.Brief(findings, schema.Conflict), " "), "MERGE_CONFLICT ", "")
		if merged != nil || got != c.paths {
			t.Errorf("%s: got %v, %v", c.name, merged, findings)
		}
	}
}

// disjointEdits returns the fields as each of two sides edits them, and with the edits of both.
func disjointEdits(t *rapid.T, base []schema.Field) (sides [2][]schema.Field, both []schema.Field) {
	for _, field := range base {
		versions, want := [2]schema.Field{field, field}, field
		side := rapid.IntRange(0, 1).Draw(t, "side")
		if inner, ok := field.Type.(schema.Struct); ok && rapid.Bool().Draw(t, "descend") {
			edited, all := disjointEdits(t, inner.Fields)
			versions[0].Type, versions[1].Type, want.Type = schema.Struct{Fields: edited[0]}, schema.Struct{Fields: edited[1]}, schema.Struct{Fields: all}
		} else if rapid.IntRange(0, 4).Draw(t, "remove") == 4 {
			sides[1-side] = append(sides[1-side], field)
			continue
		} else {
			want.FieldSchema = schematest.EditField(t, field.FieldSchema)
			versions[side] = want
		}
		sides[0], sides[1], both = append(sides[0], versions[0]), append(sides[1], versions[1]), append(both, want)
	}
	for side, name := range []string{"left", "right"} {
		if rapid.Bool().Draw(t, "add") {
			added := schema.Field{Name: name, FieldSchema: schema.FieldSchema{Type: schema.Long}}
			sides[side], both = append(sides[side], added), append(both, added)
		}
	}
	return sides, both
}

func TestMergingDisjointEditsKeepsBothInEitherOrder(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		base := &schema.Schema{Fields: schematest.Schemas().Draw(t, "base").Fields}
		sides, both := disjointEdits(t, base.Fields)
		for source := range 2 {
			merged, findings := compat.Merge(base, &schema.Schema{Fields: sides[source]}, &schema.Schema{Fields: sides[1-source]})
			if merged == nil {
				t.Fatal(findings)
			}
			changes := compat.Diff(&schema.Schema{Fields: both}, merged)
			if slices.ContainsFunc(changes, func(c compat.Change) bool { return c.Kind != compat.FieldMoved }) {
				t.Fatalf("the merge differs by %v", changes)
			}
		}
	})
}
