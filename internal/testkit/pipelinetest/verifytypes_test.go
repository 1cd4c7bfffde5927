package pipelinetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// scalarValues has awkward values of each type that a pull maps to a scalar. No two of one type are equal.
var scalarValues = map[string][]string{
	"boolean": {"t", "f"}, "bit(1)": {"1", "0"}, "bit(9)": {"101010101", "000000001", "000000000"}, "varbit(20)": {"101", "0000000001"},
	"bytea":    {`\x01`, `\xfffe00fb`, `\x`},
	"smallint": {"1", "-32768"}, "integer": {"1", "2147483647"}, "bigint": {"-9223372036854775808", "9007199254740993"}, "oid": {"1", "4294967295"},
	"real": {"1.1", "3.4e38", "1e-20", "NaN"}, "double precision": {"0.1", "1e300", "-Infinity", "2e23"}, "money": {"1.50", "-1234567.89"},
	"numeric": {"1.50", "-0.000001", "12345678901234567890.123", "100"}, "numeric(10,2)": {"1.5", "-128", "0"}, "numeric(10)": {"100", "128"}, "numeric(50,4)": {"1.5", "1e40"},
	"char(3)": {"a", "abc"}, "varchar(9)": {"a ", ""}, "text": {"null", "é\n\"\\ 😀"}, `"char"`: {"a", "b"}, "citext": {"A", "b"},
	"uuid": {"9a0364b9-e99b-4480-9d25-e1f0284c8555", "00000000-0000-0000-0000-000000000001"},
	"json": {`{"b": 1,  "a": [1.0]}`, "null"}, "jsonb": {`{"b": 1,  "a": [1.0]}`, `"x"`}, "xml": {"<a/>", "<b>c</b>"},
	"hstore": {`a=>b, "c d"=>NULL`, "a=>c"}, "ltree": {"a.b", "a"}, "isbn": {"978-0-393-04002-9", "978-0-306-40615-7"}, "tsvector": {"a b", "c:1"},
	"inet": {"192.0.2.1", "2001:db8::1/64"}, "cidr": {"192.0.2.0/24", "192.0.2.1/32"}, "macaddr": {"00:00:5e:00:53:01", "00:00:5e:00:53:02"},
	"date": {"2030-01-02", "1969-12-31"}, "time": {"10:00:00.123456", "00:00"}, "time(3)": {"10:00:00.12", "23:59:59"}, "timetz": {"10:00:00.5+02", "01:00+05:30"},
	"interval":  {"1 day", "1 year 2 months -3 days 04:05:06.789", "-00:00:01"},
	"timestamp": {"2030-01-02 03:04:05.123456", "1969-12-31 23:59:59.5"}, "timestamp(0)": {"2030-01-02", "1900-01-01 00:00:01"}, "timestamp(3)": {"2030-01-02 03:04:05.12", "2030-01-02"},
	"timestamptz": {"2030-01-02 03:04:05.1234+05:30", "2030-01-02"}, "timestamptz(3)": {"2030-01-02 03:04:05.12Z", "2030-01-02"}, "timestamptz(0)": {"2030-01-02", "2030-01-03"},
	"int4range": {"[1,2)", "empty"}, "numrange": {"[1.5,2)", "(,3]"}, "daterange": {"[2030-01-02,2030-01-05)", "empty"}, "tsrange": {"[2030-01-02,)", "empty"},
	"tstzrange": {"[2030-01-02 03:00+02,)", "empty"},
	"mood":      {"glad", "sad"}, "own_mood": {"glad", "sad"}, "dear_price": {"1.5", "2"}, "instant": {"2030-01-02 00:00:00.001", "2030-01-02"},
}

// keyTypes are those of the tables that try each value as a key.
var keyTypes = []string{"boolean", "bigint", "numeric(10,2)", "numeric", "bytea", "char(3)", "text", "uuid", "date", "time", "timestamp", "timestamp(3)", "timestamptz", "mood", "inet"}

func literal(value string) string { return "'" + value + "'" }

// TestVerifyComparesEveryScalarType has rows from the snapshot and from the log. It then moves each column's values on by one row, in place.
func TestVerifyComparesEveryScalarType(t *testing.T) {
	names := slices.Sorted(maps.Keys(scalarValues))
	create := ownTypes + "CREATE PUBLICATION shop FOR ALL TABLES; CREATE TABLE t (id int PRIMARY KEY, list int[], place point);"
	var rewrite []string
	fill := func(from int) (sql string) { // one row for each value, and one of nulls
		sql = fmt.Sprintf("INSERT INTO t (id, list, place) VALUES (%d, '{1}', '(1,2)');", from+999)
		for i, name := range names {
			for j, value := range scalarValues[name] {
				sql += fmt.Sprintf("INSERT INTO t (id, c%d) VALUES (%d, %s);", i, from+10*i+j, literal(value))
			}
		}
		return sql
	}
	values := 0
	for i, name := range names {
		create += fmt.Sprintf("ALTER TABLE t ADD c%d %s;", i, name)
		cases := ""
		for j := range scalarValues[name] {
			cases += fmt.Sprintf(" WHEN %d THEN %s::%s", 10*i+j, literal(scalarValues[name][(j+1)%len(scalarValues[name])]), name)
			values++
		}
		rewrite = append(rewrite, fmt.Sprintf("ALTER c%d TYPE %s USING CASE id %% 1000 %s END", i, name, cases))
	}
	for i, name := range keyTypes {
		create += fmt.Sprintf("CREATE TABLE k%d (id %s PRIMARY KEY); INSERT INTO k%[1]d VALUES (%[3]s);", i, name, literal(scalarValues[name][0]))
	}

	for name, modes := range map[string]settings{
		"the defaults": {}, "JSON": inJSON, "bare JSON": inBareJSON,
		"doubles": {
			"decimal.handling.mode": "double", "time.precision.mode": "adaptive_time_microseconds", "binary.handling.mode": "base64", "interval.handling.mode": "string",
		},
		"strings":           {"decimal.handling.mode": "string", "time.precision.mode": "isostring", "binary.handling.mode": "hex"},
		"strings bare JSON": inBareJSON.with(settings{"decimal.handling.mode": "string", "time.precision.mode": "isostring", "binary.handling.mode": "hex"}),
		"Connect's":         {"time.precision.mode": "connect", "money.fraction.digits": "4"},
		"nanoseconds":       {"time.precision.mode": "nanoseconds"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t, create+fill(0), modes).start()
			p.exec(fill(1000))
			for i, name := range keyTypes {
				p.exec(fmt.Sprintf("INSERT INTO k%d VALUES (%s)", i, literal(scalarValues[name][1])))
			}
			p.settle()
			if v := p.compare("t").isClean(); strings.Join(v.Source.LeftOut, " ") != "list place" {
				t.Errorf("it leaves out %s", v.Source.LeftOut)
			}
			for i := range keyTypes {
				p.compare(fmt.Sprint("k", i)).isClean()
			}
			p.write("ALTER TABLE t " + strings.Join(rewrite, ", "))
			p.compare("t").has("ROWS_DIFFER", 2*values)
		})
	}
}
