package pipelinetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/schema"
)

const ownTypes = `
	CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION isn;
	CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b int); CREATE TYPE span AS RANGE (subtype = real);
	CREATE DOMAIN price AS numeric(10,2); CREATE DOMAIN dear_price AS price; CREATE DOMAIN counts AS int[]; CREATE DOMAIN own_mood AS mood;
	CREATE DOMAIN instant AS timestamp(3); CREATE DOMAIN token AS uuid;`

// valueOfType has a value for each type that is tried. An array of each is tried too.
var valueOfType = map[string]string{
	"boolean": "t", "bit(1)": "1", "bit(9)": "101010101", "varbit": "101", "varbit(1)": "1", "varbit(20)": "101", "bytea": `\x01`,
	"smallint": "1", "integer": "1", "bigint": "1", "oid": "1", "real": "1.5", "double precision": "1.5", "money": "1.50",
	"numeric": "1.5", "numeric(10,2)": "1.5", "numeric(10)": "1", "numeric(50,4)": "1.5", "numeric(5,-2)": "100", "numeric(2,4)": "0.001",
	"char(2)": "a", "varchar(9)": "a", "varchar": "a", "text": "a", `"char"`: "a", "name": "a", "citext": "a",
	"uuid": "9a0364b9-e99b-4480-9d25-e1f0284c8555", "json": "{}", "jsonb": "{}", "jsonpath": "$", "xml": "<a/>",
	"hstore": "a=>b", "ltree": "a.b", "isbn": "978-0-393-04002-9", "tsvector": "a", "tsquery": "a",
	"inet": "192.0.2.1", "cidr": "192.0.2.0/24", "macaddr": "00:00:5e:00:53:01", "macaddr8": "00:00:5e:ef:10:00:00:01",
	"date": "2030-01-02", "time": "10:00", "time(0)": "10:00", "time(3)": "10:00", "time(4)": "10:00", "timetz": "10:00+02", "interval": "1 day",
	"timestamp": "2030-01-02", "timestamp(0)": "2030-01-02", "timestamp(3)": "2030-01-02", "timestamp(4)": "2030-01-02",
	"timestamptz": "2030-01-02", "timestamptz(3)": "2030-01-02",
	"int4range": "[1,2)", "int8range": "[1,2)", "numrange": "[1,2)", "daterange": "empty", "tsrange": "empty", "tstzrange": "empty",
	"int4multirange": "{}", "span": "[1,2)", "pg_lsn": "0/1", "pair": "(1,2)",
	"point": "(1,2)", "box": "(1,2),(3,4)", "lseg": "(1,2),(3,4)", "path": "(1,2),(3,4)", "polygon": "(1,2),(3,4),(5,1)", "circle": "(1,2),3", "line": "{1,2,3}",
	"mood": "glad", "own_mood": "glad", "price": "1.5", "dear_price": "1.5", "counts": "{1}", "instant": "2030-01-02",
	"token": "9a0364b9-e99b-4480-9d25-e1f0284c8555",
}

// tableOfAllTypes has three columns for each type: a required one, a nullable one, and an array.
func tableOfAllTypes() (create string, typeOf map[string]string) {
	typeOf = map[string]string{}
	columns := []string{"id int PRIMARY KEY"}
	for i, name := range slices.Sorted(maps.Keys(valueOfType)) {
		for j, definition := range []string{fmt.Sprintf("%s NOT NULL DEFAULT '%s'", name, valueOfType[name]), name, name + "[]"} {
			column := fmt.Sprintf("c%d_%d", i, j)
			typeOf[column] = definition
			columns = append(columns, column+" "+definition)
		}
	}
	return ownTypes + "CREATE TABLE t (" + strings.Join(columns, ", ") + "); CREATE PUBLICATION shop FOR TABLE t;", typeOf
}

// shapes describes what decides how each field is read, in the schema's order.
func shapes(s *schema.Schema, typeOf map[string]string) (described []string) {
	for _, f := range s.Fields {
		described = append(described, fmt.Sprintf("%s (%s): %s", f.Name, typeOf[f.Name], shape(f.FieldSchema)))
	}
	return described
}

func shape(f schema.FieldSchema) string {
	inner := ""
	switch t := f.Type.(type) {
	case schema.Array:
		inner = shape(t.Items)
	case schema.Map:
		inner = shape(t.Key) + shape(t.Value)
	case schema.Struct:
		inner = fmt.Sprint(shapes(&schema.Schema{Fields: t.Fields}, nil))
	}
	return fmt.Sprintf("%v %s nullable=%t %s", f.Type, mapping.EncodingOf(f), f.Nullable, inner)
}

// imported returns the stream's schema for some Avro that a connector has registered.
func imported(t *testing.T, avro string) *schema.Schema {
	t.Helper()
	s, findings := convert.Import([]byte(avro), convert.Options{Opaque: true, NoCDC: true})
	if s == nil {
		t.Fatalf("%s: %v", avro, findings)
	}
	return s
}

func TestPullWritesTheTypesThatDebeziumRegisters(t *testing.T) {
	// No type depends on two of these settings, so one connector can try a mode of each.
	for name, modes := range map[string]settings{
		"the defaults": {},
		"doubles": {
			"decimal.handling.mode": "double", "time.precision.mode": "adaptive_time_microseconds", "binary.handling.mode": "base64",
			"interval.handling.mode": "string", "hstore.handling.mode": "map",
		},
		"strings":      {"decimal.handling.mode": "string", "time.precision.mode": "isostring", "binary.handling.mode": "hex", "include.unknown.datatypes": "true"},
		"Connect's":    {"time.precision.mode": "connect", "binary.handling.mode": "base64-url-safe", "money.fraction.digits": "4"},
		"microseconds": {"time.precision.mode": "microseconds", "include.unknown.datatypes": "true"},
		"nanoseconds":  {"time.precision.mode": "nanoseconds"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			create, typeOf := tableOfAllTypes()
			p := newPipeline(t, create+"INSERT INTO t (id) VALUES (1)", modes, settings{"event.converting.failure.handling.mode": ""}).start()
			p.write("INSERT INTO t (id) VALUES (2)")
			c := newCI(t, p.database, p.settings)
			c.pass(`registry pull "$DATABASE_URL" schemas --connector connector.json`)

			pulled, registered := shapes(c.file(p.topic("t")), typeOf), p.registered(p.topic("t")+"-value")
			if len(p.records(p.topic("t"))) != 2 || len(registered) == 0 {
				t.Fatal("the snapshot and the insert have not both arrived")
			}
			for version, avro := range registered {
				if sent := shapes(imported(t, avro), typeOf); !slices.Equal(sent, pulled) {
					t.Errorf("version %d has\n%s\nand the file has\n%s", version+1, onlyIn(sent, pulled), onlyIn(pulled, sent))
				}
			}
		})
	}
}
