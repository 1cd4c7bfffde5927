package impact_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/compat/impact"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

// An entry is a record with the version that it was written under.
type entry struct {
	version *schema.Schema
	text    []byte
}

// readAs returns a log's keys, and with CDC the places of its rows, as a reader of one schema finds them.
func readAs(t *rapid.T, reader *schema.Schema, log []entry) (keys [][]byte, rows []int) {
	validator := must.Get(record.NewValidator(reader))(t)
	table, _ := record.NewTable(reader)
	for _, e := range log {
		projected, err := must.Get(record.NewReader(e.version, reader))(t).Read(e.text)
		if err != nil {
			t.Fatalf("%s\nwritten under %s\nis invalid under %s: %v", e.text, e.version.Canonical(), reader.Canonical(), err)
		}
		keys = append(keys, must.Get(validator.Key(projected))(t))
		if table != nil {
			must.Do(t, table.Apply(projected))
		}
	}
	if table != nil {
		for _, row := range table.Rows() {
			rows = append(rows, row.Index)
		}
	}
	return keys, rows
}

func TestTheGateIsSound(t *testing.T) {
	allowed := map[compat.ChangeKind]int{}
	schematest.Check(t, func(t *rapid.T) {
		epoch := []*schema.Schema{schematest.Schemas().Draw(t, "schema")}
		var log []entry
		for range 25 {
			head := epoch[len(epoch)-1]
			log = append(log, entry{head, []byte(schematest.Record(t, head).JSON)})
			next := schematest.Edit(t, head)
			findings, changes := compat.Check(next, compat.HistoryOf(epoch...), compat.Policy{Mode: compat.BackwardTransitive, AllowRemoval: true})
			if !findings.Allowed() || len(changes) == 0 {
				continue
			}
			for _, c := range changes {
				allowed[c.Kind]++
			}
			oldKeys, oldRows := readAs(t, head, log)
			newKeys, newRows := readAs(t, next, log)
			if !slices.EqualFunc(oldKeys, newKeys, bytes.Equal) || !slices.Equal(oldRows, newRows) {
				t.Fatalf("%v changed the keys %x to %x, or the rows %v to %v", changes, oldKeys, newKeys, oldRows, newRows)
			}
			epoch = append(epoch, next)
		}
	})
	if len(allowed) != 7 {
		t.Errorf("the changes that were allowed are %v; the test needs every kind of change to a field", allowed)
	}
}

func TestEveryGatedRuleGuardsAgainstHarm(t *testing.T) {
	const fields = "k:integer j:integer d:boolean e:boolean o:long p:long "
	const base = fields + "key(k,j) cdc(d,o)"
	edit := func(from, to string) string { return strings.Replace(base, from, to, 1) }
	var log []string
	for k := range 20 {
		// An insert, and then a delete. By o as text, or by p, the insert is the later.
		log = append(log,
			fmt.Sprintf(`{"k": %d, "j": 99, "d": false, "e": false, "o": "9", "p": 2}`, k),
			fmt.Sprintf(`{"k": %d, "j": 99, "d": true, "e": false, "o": "10", "p": 1}`, k))
	}
	moved := func(r impact.Report) bool { return r.MovedBare.Count > 0 }
	resurrected := func(r impact.Report) bool { return r.RowsBefore == 0 && r.Appear.Count >= 20 }
	type harm struct {
		before, after string
		log           []string
		shows         func(impact.Report) bool
	}
	harms := map[string]harm{
		"KEY_FIELDS_CHANGED":      {base, edit("key(k,j)", "key(k)"), log, moved},
		"KEY_ORDER_CHANGED":       {base, edit("key(k,j)", "key(j,k)"), log, moved},
		"KEY_NULLABILITY_CHANGED": {base, edit("k:integer", "k:integer?"), log, moved},
		// Even a widening that leaves the bare bytes alone moves framed keys.
		"KEY_TYPE_CHANGED":           {base, edit("k:integer", "k:long"), log, func(r impact.Report) bool { return !moved(r) && r.MovedFramed.Count > 0 }},
		"CDC_ENABLED":                {fields + "key(k,j)", base, log, func(r impact.Report) bool { return r.Vanish.Count == 40 }},
		"CDC_DISABLED":               {base, fields + "key(k,j)", log, resurrected},
		"CDC_DELETION_FIELD_CHANGED": {base, edit("cdc(d,o)", "cdc(e,o)"), log, resurrected},
		"CDC_ORDERING_FIELD_CHANGED": {base, edit("cdc(d,o)", "cdc(d,p)"), log, resurrected},
		"CDC_ORDERING_TYPE_CHANGED":  {edit("o:long", "o:string"), base, log, func(r impact.Report) bool { return r.Vanish.Count == 20 }},
		// The other way harms no old record. It is gated regardless, since a producer could then send
		// a delete with no ordering value, which would lose to the row that it is meant to delete.
		"CDC_NULLABILITY_CHANGED": {
			edit("d:boolean", "d:boolean?"), base,
			[]string{`{"k": 1, "j": 1, "d": false, "e": false, "o": 1, "p": 1}`, `{"k": 1, "j": 1, "e": false, "o": 2, "p": 2}`},
			func(r impact.Report) bool { return r.Invalid.Count == 1 && r.Change.Count == 1 },
		},
	}
	for _, rule := range compat.GatedRules() {
		c := harms[rule]
		before, after := impact.Side{Schema: schematest.Of(c.before), KeySchemaID: 1}, impact.Side{Schema: schematest.Of(c.after), KeySchemaID: 1}
		if fired := compat.Gate(after.Schema, compat.Version{Schema: before.Schema}).Rules(schema.Gated); !slices.Equal(fired, []string{rule}) {
			t.Fatalf("the case for %s fires %v", rule, fired)
		}
		if !before.Schema.KeySchema().Equal(after.Schema.KeySchema()) {
			after.KeySchemaID++
		}
		study := must.Get(impact.New(before, after, topic(12)))(t)
		for i, rec := range c.log {
			must.Do(t, study.Add(i+1, []byte(rec)))
		}
		if report := study.Report(); !c.shows(report) {
			t.Errorf("%s: %+v", rule, report)
		}
	}
}

func TestImpactDoesNotDependOnSpelling(t *testing.T) {
	study := must.Get(impact.New(impact.Side{Schema: schematest.Of("k:long key(k)")}, impact.Side{Schema: schematest.Of("k:string key(k)")}, topic(1000)))(t)
	for _, k := range []string{`1000`, `"1000"`, `1e3`} {
		must.Do(t, study.Add(1, []byte(`{"k":`+k+`}`)))
	}
	if r := study.Report(); r.Invalid.Count != 3 || r.MovedBare.Count != 3 || len(slices.Compact(r.MovedBare.Examples)) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestExamplesAreCutByCharacters(t *testing.T) {
	study := must.Get(impact.New(impact.Side{Schema: schematest.Of("k:string")}, impact.Side{Schema: schematest.Of("k:long")}, topic(1)))(t)
	must.Do(t, study.Add(1, []byte(`{"k":"`+strings.Repeat("語", 300)+`"}`)))
	if got := study.Report().Vanish.Examples[0].Detail; got != `{"k":"`+strings.Repeat("語", 193)+"…" {
		t.Errorf("got %s", got)
	}
}

func TestADeleteStopsBeingValidOnlyIfItWasWhole(t *testing.T) {
	const before = "k:long v:string d:boolean o:long key(k) cdc(d,o)"
	study := must.Get(impact.New(impact.Side{Schema: schematest.Of(before)}, impact.Side{Schema: schematest.Of(before + " more:long")}, topic(1)))(t)
	must.Do(t, study.Add(1, []byte(`{"k":1,"v":"a","d":false,"o":1}`)))
	must.Do(t, study.Add(2, []byte(`{"k":1,"d":true,"o":2}`)))
	must.Do(t, study.Add(3, []byte(`{"k":2,"v":"a","d":true,"o":3}`)))
	if r := study.Report(); r.RowsBefore != 0 || r.Invalid.Count != 2 || r.Invalid.Examples[1].Line != 3 {
		t.Errorf("got %+v", r)
	}
}

func topic(partitions int32) impact.Topic {
	return impact.Topic{Partitions: partitions, Partitioner: record.Partition}
}
