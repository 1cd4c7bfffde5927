package debezium

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

// naming has the modes in which names are adjusted to what Avro allows.
type naming struct{ records, fields, delimiter string }

func readNaming(s *settings) naming {
	return naming{
		records:   s.choice("schema.name.adjustment.mode", "none", "avro", "avro_unicode"),
		fields:    s.choice("field.name.adjustment.mode", "none", "avro", "avro_unicode"),
		delimiter: cmp.Or(s.matching("topic.delimiter", topicName, "made of characters that a topic's name may have"), "."),
	}
}

// FieldName returns the name of a column's field.
func (c *Connector) FieldName(column string) string { return adjust(column, c.naming.fields, false) }

// adjust replaces what Avro does not allow in a name. A record's full name may have dots.
func adjust(name, mode string, isRecord bool) string {
	if mode == "none" {
		return name
	}
	var adjusted strings.Builder
	for i, unit := range utf16.Encode([]rune(name)) { // Java goes by the halves of a character
		isLetter := 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z'
		isDigit := '0' <= unit && unit <= '9'
		switch {
		case isLetter, i > 0 && (isDigit || unit == '.' && isRecord), unit == '_' && mode == "avro":
			adjusted.WriteByte(byte(unit))
		case mode == "avro_unicode" && unit <= 0xFF:
			fmt.Fprintf(&adjusted, "_u00%x", unit)
		case mode == "avro_unicode":
			fmt.Fprintf(&adjusted, "_u%x", unit)
		case isDigit:
			adjusted.WriteString("_" + string(rune(unit)))
		default:
			adjusted.WriteByte('_')
		}
	}
	return adjusted.String()
}

// A Route is where a table's records go.
type Route struct {
	Topic string
	// KeyFields are those that routers add to the key, to tell one table's rows from another's.
	KeyFields []string
	// keyRecord is the name of the key's schema.
	keyRecord string
}

// Route returns where a table's records go.
func (c *Connector) Route(t Table) Route {
	topic := pull.TopicName(strings.Join([]string{c.Prefix, t.Schema, t.Name}, c.naming.delimiter))
	route := Route{Topic: topic, keyRecord: adjust(topic+".Key", c.naming.records, true)}
	for _, r := range c.routers {
		route = r.apply(route)
	}
	return route
}

// A router is a transform that sends a topic's records to another.
type router struct {
	// whole matches the topics to route. part finds what the replacement is for, which a lazy pattern may make less.
	whole, part *regexp.Regexp
	replacement string
	// recordNaming is empty for Kafka's router, which leaves schemas alone. keyField is empty if none is added.
	recordNaming, keyField string
}

// javaReplacement matches what means something in a replacement of Java's.
var javaReplacement = regexp.MustCompile(`\\.|\$\d`)

func readRouter(s *settings, patternName, replacementName string) router {
	pattern, replacement := s.text(patternName), s.text(replacementName)
	if pattern == "" || replacement == "" {
		s.fail(patternName, "and "+replacementName+" are both required")
	}
	replacement = javaReplacement.ReplaceAllStringFunc(replacement, func(found string) string {
		if found[0] == '$' {
			return "${" + found[1:] + "}" // Go would take the letters after it for a part of the group's name
		}
		return strings.ReplaceAll(found[1:], "$", "$$")
	})
	return router{whole: s.compile(patternName, "^(?:"+pattern+")$"), part: s.compile(patternName, pattern), replacement: replacement}
}

func (r router) apply(route Route) Route {
	if !r.whole.MatchString(route.Topic) {
		return route
	}
	found := r.part.FindStringSubmatchIndex(route.Topic)
	route.Topic = string(r.part.ExpandString(nil, r.replacement, route.Topic, found)) + route.Topic[found[1]:]
	if r.recordNaming != "" {
		route.keyRecord = adjust(route.Topic+".Key", r.recordNaming, true)
	}
	if r.keyField != "" {
		route.KeyFields = append(route.KeyFields, r.keyField)
	}
	return route
}
