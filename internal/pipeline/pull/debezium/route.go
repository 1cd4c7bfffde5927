package debezium

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

// A Route is where a table's records go.
type Route struct {
	Topic string
	// Stream is the name that the topic had before any rekey, and so is its stream's.
	Stream string
	// KeyFields are those that routers add to the key, to tell one table's rows from another's.
	KeyFields []KeyField
	// keyRecord is the name of the key's schema.
	keyRecord string
}

// A KeyField has the same value in all of one table's keys.
type KeyField struct{ Name, Value string }

// Route returns where a table's records go.
func (c *Connector) Route(t Table) Route {
	topic := pull.TopicName(strings.Join([]string{c.Prefix, t.Schema, t.Name}, c.naming.delimiter))
	route := Route{Topic: topic, Stream: topic, keyRecord: adjust(topic+".Key", c.naming.records, true)}
	for _, r := range c.routers {
		route = r.apply(route)
	}
	return route
}

// A router is a transform that sends a topic's records to another.
type router struct {
	topic rewrite
	// isOfRekey is set if the router only follows a stream to its new topic.
	isOfRekey bool
	// recordNaming is empty for Kafka's router, which leaves schemas alone.
	recordNaming string
	// keyField is empty if none is added. Its value is the topic's old name, after keyValue.
	keyField string
	keyValue rewrite
}

func (r router) apply(route Route) Route {
	from := route.Topic
	if !r.topic.matches(from) {
		return route
	}
	route.Topic = r.topic.apply(from)
	if !r.isOfRekey {
		route.Stream = route.Topic
	}
	if r.recordNaming != "" {
		route.keyRecord = adjust(route.Topic+".Key", r.recordNaming, true)
	}
	if r.keyField != "" {
		route.KeyFields = append(route.KeyFields, KeyField{r.keyField, r.keyValue.apply(from)})
	}
	return route
}

// readLogicalRouter reads one of Debezium's own, which rename the key's schema and add a field to it.
func readLogicalRouter(s *settings, at, usualKeyField string) router {
	r := router{
		topic:        readRewrite(s, at+"topic.regex", at+"topic.replacement"),
		recordNaming: s.choice(at+"schema.name.adjustment.mode", "none", "avro", "avro_unicode"),
	}
	if s.flag(at+"key.enforce.uniqueness", true) {
		r.keyField = cmp.Or(s.matching(at+"key.field.name", plainName, "a field's name"), usualKeyField)
	}
	if s.text(at+"key.field.regex") != "" {
		r.keyValue = readRewrite(s, at+"key.field.regex", at+"key.field.replacement")
	}
	return r
}

// A rewrite changes the names that match a pattern, as Java's replaceFirst does. The zero value matches none.
type rewrite struct {
	// whole matches the names to change. part finds what the replacement is for, which a lazy pattern may make less.
	whole, part *regexp.Regexp
	replacement string
}

// javaReplacement matches what means something in a replacement of Java's.
var javaReplacement = regexp.MustCompile(`\\.|\$\d`)

func readRewrite(s *settings, patternName, replacementName string) rewrite {
	pattern, replacement := s.text(patternName), s.text(replacementName)
	if pattern == "" || replacement == "" {
		s.fail(patternName, "and "+replacementName+" are both required")
	}
	r := rewrite{whole: s.compile(patternName, "^(?:"+pattern+")$"), part: s.compile(patternName, pattern)}
	r.replacement = javaReplacement.ReplaceAllStringFunc(replacement, func(found string) string {
		if found[0] != '$' {
			return strings.ReplaceAll(found[1:], "$", "$$")
		}
		if int(found[1]-'0') > r.part.NumSubexp() {
			s.fail(replacementName, "names a group that its regular expression lacks")
		}
		return "${" + found[1:] + "}" // or Go would take the letters after it for a part of the group's name
	})
	return r
}

func (r rewrite) matches(name string) bool { return r.whole != nil && r.whole.MatchString(name) }

func (r rewrite) apply(name string) string {
	if !r.matches(name) {
		return name
	}
	found := r.part.FindStringSubmatchIndex(name)
	return string(r.part.ExpandString(nil, r.replacement, name, found)) + name[found[1]:]
}

// RekeyAlias starts the name of each transform that a rekey adds.
const RekeyAlias = "rekey-"

// RegexRouter is the class of Kafka's own router.
const RegexRouter = "org.apache.kafka.connect.transforms.RegexRouter"
