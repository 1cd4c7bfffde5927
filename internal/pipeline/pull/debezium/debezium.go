// Package debezium reads the settings of Debezium's Postgres connector, and says what they make of a
// table: its topic, its key, its fields' names and the modes of their types.
package debezium

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

// A Connector is what a connector's settings say about its records. It holds no secret.
type Connector struct {
	// IsAssumed is set if there was no file, and all has its default.
	IsAssumed bool
	// Prefix starts the name of each topic, before any router changes that.
	Prefix      string
	Publication Publication
	Modes       Modes
	// Flattening is nil if records keep their envelopes.
	Flattening *Flattening
	// KeepsNulls is set if a null does not become its column's default.
	KeepsNulls bool
	// SendsTruncates is set if a TRUNCATE gives a record.
	SendsTruncates bool
	// Findings are about the settings themselves.
	Findings []pull.Finding

	schemas, tables, columns filter
	// masked match the columns whose values are hidden or cut.
	masked     []*regexp.Regexp
	keyColumns []keyPattern
	routers    []router
	naming     naming
	keys       keyFormat
	// valueConverter is empty if it is not known.
	valueConverter string
}

// A Publication is the one that a connector reads.
type Publication struct {
	// Name is empty if it is not known.
	Name string
	// IsMadeIfMissing is set if the connector would then publish all of its tables, ByRoot or not.
	IsMadeIfMissing, ByRoot bool
}

// Modes say how values are written. Each has the name that it has in the settings.
type Modes struct {
	Decimal, Time, Binary, Interval, Hstore string
	MoneyDigits                             int
	SendsUnknownTypes                       bool
}

// Assume returns a connector with the default settings. The publication may be empty.
func Assume(publication string) *Connector {
	c := read(new(settings))
	c.IsAssumed, c.Publication, c.Findings, c.keys = true, Publication{Name: publication}, nil, keyFormat{hasSchema: true}
	return c
}

// Read reads a connector's file, in Kafka Connect's JSON or Java's properties.
func Read(content []byte) (*Connector, error) {
	s, err := parse(content)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(s.text("connector.class"), "Postgres") {
		return nil, errors.New("its connector.class must be io.debezium.connector.postgresql.PostgresConnector")
	}
	c := read(s)
	if c.Prefix == "" {
		s.fail("topic.prefix", "is required")
	}
	return c, s.err
}

var (
	topicName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	plainName = regexp.MustCompile(`^[\pL\pN_$-]+$`)
	// masking matches the names of the settings that hide or cut a column's values.
	masking = regexp.MustCompile(`^column\.(mask\.with\.\d+\.chars|mask\.hash\..+|truncate\.to\.\d+\.chars)$`)
)

func read(s *settings) *Connector {
	c := &Connector{
		Prefix: s.matching("topic.prefix", topicName, "made of letters, digits, dots, hyphens and underscores"),
		Publication: Publication{
			Name:   cmp.Or(s.matching("publication.name", plainName, "a name with no space or quote"), "dbz_publication"),
			ByRoot: s.flag("publish.via.partition.root", false),
		},
		Modes: Modes{
			Decimal:           s.choice("decimal.handling.mode", "precise", "double", "string"),
			Time:              s.choice("time.precision.mode", "adaptive", "adaptive_time_microseconds", "connect", "isostring", "microseconds", "nanoseconds"),
			Binary:            s.choice("binary.handling.mode", "bytes", "base64", "base64-url-safe", "hex"),
			Interval:          s.choice("interval.handling.mode", "numeric", "string"),
			Hstore:            s.choice("hstore.handling.mode", "json", "map"),
			MoneyDigits:       s.number("money.fraction.digits", 2),
			SendsUnknownTypes: s.flag("include.unknown.datatypes", false),
		},
		schemas: s.filter("schema"), tables: s.filter("table"), columns: s.filter("column"),
		keyColumns: readKeyPatterns(s),
		naming:     readNaming(s),
	}
	makes := s.choice("publication.autocreate.mode", "all_tables", "filtered", "disabled", "no_tables")
	c.Publication.IsMadeIfMissing = makes == "all_tables" || makes == "filtered"
	for name := range s.values {
		if masking.MatchString(name) {
			// The name of a hash's setting has its salt, so an error must not repeat it.
			masks := settings{values: map[string]string{"column.mask": s.values[name]}}
			if columns := masks.patterns("column.mask"); columns != nil {
				c.masked = append(c.masked, columns)
			}
			s.err = cmp.Or(s.err, masks.err)
		}
	}
	c.readConverters(s)
	c.readTransforms(s)
	c.checkSettings(s)
	return c
}

// A Table names one of a database's tables.
type Table struct{ Schema, Name string }

func (t Table) String() string { return t.Schema + "." + t.Name }

// Captures reports whether the connector's lists take in a table.
func (c *Connector) Captures(t Table) bool {
	return c.schemas.passes(t.Schema) && c.tables.passes(t.String())
}

// Includes reports whether the connector's lists take a column into the value. They do not touch the key.
func (c *Connector) Includes(t Table, column string) bool {
	return c.columns.passes(t.String() + "." + column)
}

// Masks reports whether a column's values are hidden or cut in the value.
func (c *Connector) Masks(t Table, column string) bool {
	return slices.ContainsFunc(c.masked, func(columns *regexp.Regexp) bool { return columns.MatchString(t.String() + "." + column) })
}
