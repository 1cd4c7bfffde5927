package pipelinetest

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// This file is the tests' oracle. It rebuilds a table from a topic as a consumer would, and compares that
// with Postgres's. Of the registry it uses only a stream's schema, for what a consumer would take from that.

// A consumer rebuilds a table from flattened records. It keeps the winning record for each key's bytes, as
// compaction does.
type consumer struct {
	// ordering is the field by which a record wins. A later one wins a tie.
	ordering string
	// key, unless empty, has the columns by which it knows a row, in place of the key's bytes.
	key []string
	// stream, unless nil, says which fields may be null, and what they are in a record that lacks them.
	stream *schema.Schema
}

// difference says how a consumer's table differs from the one in Postgres, or returns "". The table is
// named as in SQL, and may be empty for one that has been dropped.
func (p *pipeline) difference(c consumer, topic, table string) string {
	p.t.Helper()
	var columns, want []string
	if table != "" {
		columns, want = p.rowsOf(table)
	}
	messages := p.read(topic)
	if why := c.whyUnreadable(messages, p.registered(topic+"-value")); why != "" {
		return why
	}
	var got []string
	for _, m := range c.winners(messages) {
		got = append(got, c.print(m, columns))
	}
	slices.Sort(got)
	if slices.Equal(got, want) {
		return ""
	}
	return fmt.Sprintf("the consumer has %d rows and Postgres %d; only the consumer has\n%s\nand only Postgres\n%s", len(got), len(want), onlyIn(got, want), onlyIn(want, got))
}

func (c consumer) winners(messages []message) (live []message) {
	best := map[string]message{}
	order := func(m message) int64 {
		value, _ := m.row[c.ordering].(int64) // null comes first
		return value
	}
	for _, m := range messages {
		if len(c.key) > 0 && m.row != nil {
			m.key = c.print(m, c.key)
		}
		if m.row != nil && order(m) >= order(best[m.key]) {
			best[m.key] = m
		}
	}
	for _, m := range best {
		if m.row["__deleted"] != "true" {
			live = append(live, m)
		}
	}
	return live
}

// whyUnreadable says why a consumer with the stream's schema and the newest Avro cannot read some record.
func (c consumer) whyUnreadable(messages []message, registered []string) string {
	if c.stream == nil || len(registered) == 0 {
		return ""
	}
	wanted := unitsIn(registered[len(registered)-1])
	for _, m := range messages {
		for name, unit := range unitsIn(m.writer) {
			if wanted[name] != "" && wanted[name] != unit && (unit != "int" || wanted[name] != "long") {
				return fmt.Sprintf("%s was written as %s, and is read as %s", name, unit, wanted[name])
			}
		}
		for _, field := range c.stream.Fields {
			value, isThere := m.row[field.Name]
			if m.row != nil && value == nil && !field.Nullable && (isThere || defaultOf(field) == nil) {
				return "a record has no value for the required field " + field.Name
			}
		}
	}
	return ""
}

// unitsIn returns each field's Avro type, with its scale or the name of its unit of time.
func unitsIn(avro string) map[string]string {
	var record struct {
		Fields []struct {
			Name string
			Type any
		}
	}
	_ = json.Unmarshal([]byte(avro), &record) // a tombstone has no Avro, and so no fields
	units := map[string]string{}
	for _, field := range record.Fields {
		t := field.Type
		if union, ok := t.([]any); ok {
			t = union[slices.IndexFunc(union, func(branch any) bool { return branch != "null" })]
		}
		if object, ok := t.(map[string]any); ok {
			t = object["type"]
			if name := fmt.Sprint(object["connect.name"]); strings.Contains(name, ".time.") {
				t = name
			} else if object["scale"] != nil {
				t = fmt.Sprint("scale ", object["scale"])
			}
		}
		units[field.Name] = fmt.Sprint(t)
	}
	return units
}

func defaultOf(field schema.Field) any {
	var metadata map[string]any
	_ = json.Unmarshal([]byte(field.Metadata.String()), &metadata) // which may be empty
	value := metadata["streamschema.default"]
	if number, ok := value.(float64); ok && field.Type == schema.Timestamp {
		return time.UnixMilli(int64(number))
	}
	return value
}

// print returns some columns of a message's row, as [pipeline.rowsOf] does.
func (c consumer) print(m message, columns []string) string {
	units := unitsIn(m.writer)
	var values []string
	for _, name := range columns {
		value, isThere := m.row[name]
		if !isThere && c.stream != nil {
			field, _ := c.stream.Field(name)
			value = defaultOf(field)
		}
		count, isCount := value.(int64)
		written, isText := value.(string)
		switch unit := strings.TrimPrefix(units[name], "io.debezium.time."); {
		case isCount && unit == "Timestamp":
			value = time.UnixMilli(count)
		case isCount && unit == "MicroTimestamp":
			value = time.UnixMicro(count)
		case isText && unit == "ZonedTimestamp":
			value, _ = time.Parse(time.RFC3339, written) // or else it differs from Postgres's
		}
		values = append(values, printValue(name, value))
	}
	return strings.Join(values, " ")
}

// rowsOf returns a table's columns, and its rows in order.
func (p *pipeline) rowsOf(table string) (columns, printed []string) {
	p.t.Helper()
	rows := must.Get(p.conn.Query(p.t.Context(), "SELECT * FROM "+table))(p.t)
	for _, field := range rows.FieldDescriptions() {
		columns = append(columns, field.Name)
	}
	for rows.Next() {
		var values []string
		for i, value := range must.Get(rows.Values())(p.t) {
			switch written := string(rows.RawValues()[i]); value.(type) {
			case pgtype.Numeric:
				value, _ = new(big.Rat).SetString(written)
			case [16]byte, map[string]any: // a UUID or JSON, which is sent as it is printed
				value = written
			}
			values = append(values, printValue(columns[i], value))
		}
		printed = append(printed, strings.Join(values, " "))
	}
	must.Do(p.t, rows.Err())
	slices.Sort(printed)
	return columns, printed
}

func printValue(name string, value any) string {
	switch v := value.(type) {
	case time.Time:
		value = v.UTC()
	case *big.Rat:
		value, _ = v.Float64()
	case string:
		if len(v) > 60 {
			v = fmt.Sprintf("%.20s and %d more", v, len(v)-20)
		}
		value = "'" + v + "'"
	}
	return fmt.Sprintf("%s=%v", name, value)
}

func onlyIn(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}
