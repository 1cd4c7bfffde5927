package record_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
)

func TestResolutionAgreesWithSQL(t *testing.T) {
	conn := must.Get(pgx.Connect(t.Context(), dbtest.Postgres(t)))(t)
	defer conn.Close(t.Context())
	casts := [][2]string{
		{"long", "::numeric"}, {"decimal(38,10)", "::numeric"}, {"byte", "::numeric"}, {"timestamp", "::numeric"}, {"date", "::date"}, {"string", `::text COLLATE "C"`},
	}
	for _, ordering := range casts {
		t.Run(ordering[0], func(t *testing.T) {
			schematest.Check(t, func(rt *rapid.T) {
				key := rapid.SampledFrom(casts).Draw(rt, "key")
				s := schematest.Of(fmt.Sprintf("k:%s? d:boolean? o:%s? key(k) cdc(d,o)", key[0], ordering[0]))
				table, log := must.Get(record.NewTable(s))(rt), []string{}
				for range rapid.IntRange(10, 60).Draw(rt, "length") {
					log = append(log, schematest.Record(rt, s).JSON)
					must.Do(rt, table.Apply([]byte(log[len(log)-1])))
				}
				want := must.Get(pgx.CollectRows(must.Get(conn.Query(t.Context(), `
					SELECT n - 1 FROM (
						SELECT n, (r ->> 'd')::boolean AS deleted,
							row_number() OVER (PARTITION BY (r ->> 'k')`+key[1]+` ORDER BY (r ->> 'o')`+ordering[1]+` DESC NULLS LAST, n DESC) AS rank
						FROM unnest($1::text[]::json[]) WITH ORDINALITY AS log (r, n)
					) ranked WHERE rank = 1 AND deleted IS NOT TRUE ORDER BY n`, log))(rt), pgx.RowTo[int]))(rt)
				var got []int
				for _, row := range table.Rows() {
					if got = append(got, row.Index); string(row.Record) != log[row.Index] {
						rt.Fatalf("row %d is %s", row.Index, row.Record)
					}
				}
				if !slices.Equal(got, want) {
					rt.Fatalf("got %v, want %v, of %q", got, want, log)
				}
			})
		})
	}
}

func TestADeleteNeedsOnlyItsKeyAndCDCFields(t *testing.T) {
	const notation = "k:long a:string to:struct<zip:long> d:boolean? o:long key(k) cdc(d,o)"
	for rec, want := range map[string][]string{
		`{"k":1,"o":2,"d":true}`:           nil,
		`{"a":null,"k":1,"o":2,"d":true}`:  nil,
		`{"k":1,"o":2,"d":true,"a":7}`:     {"RECORD_VALUE_INVALID a"},
		`{"k":1,"o":2,"d":true,"x":7}`:     {"RECORD_MEMBER_UNKNOWN x"},
		`{"k":1,"o":2,"d":true,"to":{}}`:   {"RECORD_VALUE_MISSING to.zip"},
		`{"d":true}`:                       {"RECORD_VALUE_MISSING k", "RECORD_VALUE_MISSING o"},
		`{"k":1,"o":2,"d":false,"a":null}`: {"RECORD_VALUE_MISSING a", "RECORD_VALUE_MISSING to"},
		`{"k":1,"o":2,"a":""}`:             {"RECORD_VALUE_MISSING to"},
	} {
		table := must.Get(record.NewTable(schematest.Of(notation)))(t)
		must.Do(t, table.Apply([]byte(`{"k":1,"o":1,"a":"","to":{"zip":1}}`)))
		got := faultsOf(table.Apply([]byte(rec)))
		if deleted := len(table.Rows()) == 0; !slices.Equal(got, want) || deleted != (want == nil) {
			t.Errorf("%s: the faults are %v, and deleted is %v", rec, got, deleted)
		}
		if validator(t, notation).Validate([]byte(rec)) == nil {
			t.Errorf("Validate took %s", rec)
		}
	}
}

// faultsOf returns the rule and the path of each of an error's faults.
func faultsOf(err error) []string {
	if invalid, ok := errors.AsType[*record.InvalidError](err); ok {
		return schematest.Brief(invalid.Findings)
	}
	return nil
}

func ExampleTable() {
	table, err := record.NewTable(schematest.Of("id:string deleted:boolean? revision:long key(id) cdc(deleted,revision)"))
	if err != nil {
		panic(err)
	}
	for _, change := range []string{
		`{"id": "a", "revision": 1}`,
		`{"id": "b", "revision": 9007199254740993, "deleted": true}`,
		`{"id": "b", "revision": 9007199254740992}`, // late, so b stays deleted
		`{"id": "a", "revision": 2}`,
	} {
		if err := table.Apply([]byte(change)); err != nil {
			panic(err)
		}
	}
	for _, row := range table.Rows() {
		fmt.Println(string(row.Record))
	}
	// Output: {"id": "a", "revision": 2}
}
