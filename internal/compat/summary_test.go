package compat_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestTheSummaryAgreesWithThePlainWalk(t *testing.T) {
	verdicts := map[bool]int{}
	schematest.Check(t, func(t *rapid.T) {
		var summary compat.Summary
		versions := []*schema.Schema{schematest.Schemas().Draw(t, "schema")}
		summary.Add(versions[0])
		for range 30 {
			candidate := schematest.Edit(t, rapid.SampledFrom(versions).Draw(t, "origin"))
			for _, mode := range compat.Modes() {
				breaks := slices.ContainsFunc(versions, func(old *schema.Schema) bool {
					findings, _ := compat.Check(candidate, compat.HistoryOf(old), compat.Policy{Mode: mode, AllowRemoval: true})
					return findings.Has(schema.Breaking)
				})
				if verdicts[breaks]++; summary.Admits(candidate, mode) == breaks {
					t.Fatalf("in mode %s, the walk says breaks = %v of %s", mode, breaks, candidate.Canonical())
				}
			}
			if rapid.IntRange(0, 5).Draw(t, "keep") == 5 {
				versions = append(versions, candidate)
				summary.Add(candidate)
			}
		}
	})
	if len(verdicts) != 2 {
		t.Errorf("the verdicts were %v; the test needs both", verdicts)
	}
}

func TestASummaryKeepsNoVersionsText(t *testing.T) {
	var summary compat.Summary
	text := strings.Repeat("n", 1000)
	held := weak.Make(unsafe.StringData(text))
	summary.Add(&schema.Schema{Fields: []schema.Field{{Name: text[:4], FieldSchema: schema.FieldSchema{Type: schema.Long}}}})
	if runtime.GC(); held.Value() != nil || summary.Paths() != 2 {
		t.Errorf("the text is still held, or the paths are %d", summary.Paths())
	}
}
