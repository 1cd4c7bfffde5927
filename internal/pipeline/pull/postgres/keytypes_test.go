package postgres

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// writtenAlike groups Postgres's types by how Debezium writes a value, as its manual says: types of
// two groups differ in their bytes, their padding or their unit.
var writtenAlike = [][]string{
	{"text", "varchar(20)"},
	{"char(4)"},
	{"char(8)"},
	{"bytea"},
	{"boolean"},
	{"smallint"},
	{"integer"},
	{"bigint"},
	{"real"},
	{"double precision"},
	{"numeric"},
	{"numeric(10,2)"},
	{"numeric(10,4)"},
	{"numeric(50,2)"},
	{"numeric(50,6)"},
	{"numeric(10,0)"},
	{"numeric(8,-2)"},
	{"date"},
	{"time(3)"},
	{"time"},
	{"timestamp(3)"},
	{"timestamp"},
	{"timestamptz"},
	{"interval"},
	{"integer[]"},
}

func TestEveryChangeToHowAKeyIsWrittenIsGated(t *testing.T) {
	var sql strings.Builder
	for _, name := range slices.Concat(writtenAlike...) {
		fmt.Fprintf(&sql, "CREATE TABLE %q (id %s PRIMARY KEY);", name, name)
	}
	pulled := map[string]*schema.Schema{}
	for _, table := range must.Get(tablesAt(t, database(t, sql.String()), through("")))(t) {
		pulled[table.root.Name] = must.Get(table.Pull(nil, nil))(t).Schema
	}
	for _, group := range writtenAlike {
		for _, from := range group {
			for to, after := range pulled {
				findings := compat.Gate(after, compat.Version{Number: 1, Schema: pulled[from]})
				if gated := findings.Has(schema.Gated); gated == slices.Contains(group, to) {
					t.Errorf("%s → %s: gated = %v", from, to, gated)
				}
			}
		}
	}
}
