package compat_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

func TestDiff(t *testing.T) {
	var got []string
	for _, c := range compat.Diff(
		schematest.Of("a:long b:boolean c:long gone:date? s:struct<'x`y':integer> key(a)"),
		schematest.Of("b:boolean c:long'{\"doc\":1}' s:struct<'x`y':long? z:array<date>> a:long key(a,c) cdc(b,c)"),
	) {
		got = append(got, fmt.Sprintf("%s %s [%s] [%s]", c.Kind, c.Path, c.Before, c.After))
	}
	want := []string{
		"FIELD_REMOVED gone [date, nullable] []",
		`METADATA_CHANGED c [{}] [{"doc":1}]`,
		"TYPE_CHANGED s.`x``y` [integer] [long]",
		"NULLABILITY_CHANGED s.`x``y` [required] [nullable]",
		"FIELD_ADDED s.z [] [array<date>, required]",
		"FIELD_MOVED a [position 1] [position 4]",
		"KEY_CHANGED keyFieldNames [(a)] [(a, c)]",
		"CDC_CHANGED changeDataCapture [no CDC] [fullRow (deletion b, ordering c)]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiffIsEmptyExactlyForOneSchema(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		before := schematest.Schemas().Draw(t, "schema")
		after := schematest.Edit(t, before)
		if changes := compat.Diff(before, after); (len(changes) == 0) != before.Equal(after) {
			t.Fatalf("changes %v between\n%s\n%s", changes, before.Canonical(), after.Canonical())
		}
	})
}

func TestAnUngatedChangeKeepsTheKeySchema(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		before := schematest.Schemas().Draw(t, "schema")
		after := schematest.Edit(t, before)
		if len(compat.Gate(after, compat.Version{Schema: before})) == 0 && !before.KeySchema().Equal(after.KeySchema()) {
			t.Fatalf("the gate let through\n%s\n%s", before.Canonical(), after.Canonical())
		}
	})
}
