package debezium

import "strings"

// readConverters reads how keys and values are written.
func (c *Connector) readConverters(s *settings) {
	c.keys = keyFormat{
		hasSchema:    true,
		hasComments:  s.flag("include.schema.comments", false),
		typedColumns: s.patterns("column.propagate.source.type"),
		typedTypes:   s.patterns("datatype.propagate.source.type"),
	}
	switch c.keys.converter = c.converterOf(s, "key.converter"); c.keys.converter {
	case jsonConverter:
		if c.keys.hasSchema = s.flag("key.converter.schemas.enable", true); !c.keys.hasSchema {
			c.keys.converter += " without schemas"
		}
	case avroConverter:
		if strings.Contains(s.text("key.converter.key.schema.id.serializer"), "Header") {
			c.keys.converter, c.keys.hasSchema = avroConverter+" with ids in headers", false
		}
	}
	switch c.valueConverter = c.converterOf(s, "value.converter"); c.valueConverter {
	case jsonConverter:
		if !s.flag("value.converter.schemas.enable", true) {
			c.valueConverter += " without schemas"
		}
		c.KeepsNulls = !s.flag("value.converter.replace.null.with.default", true)
	case avroConverter:
		c.KeepsNulls = s.flag("value.converter.ignore.default.for.nullables", false)
	}
}

// RecordFormat says how values are written, or returns "" if that is not known.
func (c *Connector) RecordFormat() string {
	switch {
	case c.valueConverter == "":
		return ""
	case c.Flattening == nil:
		return "envelopes in " + c.valueConverter
	}
	return "rows in " + c.valueConverter
}

// The converters that are known.
const (
	avroConverter = "Avro"
	jsonConverter = "JSON"
)

// converterOf returns which converter a setting names, or "" after a finding.
func (c *Connector) converterOf(s *settings, name string) string {
	switch class := s.class(name); class {
	case "io.confluent.connect.avro.AvroConverter":
		return avroConverter
	case "org.apache.kafka.connect.json.JsonConverter":
		return jsonConverter
	case "":
		c.cannotTell(name + " is not set, so it is the worker's")
	default:
		c.cannotTell(name + " is " + class)
	}
	return ""
}
