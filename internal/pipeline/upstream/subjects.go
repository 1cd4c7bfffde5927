package upstream

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The subjects of a topic's keys and values end in these.
const (
	KeySuffix   = "-key"
	ValueSuffix = "-value"
)

// Schema is a schema as it is registered.
type Schema struct {
	Text string `json:"schema"`
	// Type is empty for Avro too.
	Type       string         `json:"schemaType,omitzero"`
	References []Reference    `json:"references,omitempty"`
	Metadata   jsontext.Value `json:"metadata,omitempty"`
	RuleSet    jsontext.Value `json:"ruleSet,omitempty"`
}

// IsAvro reports whether the schema says that it is Avro.
func (s Schema) IsAvro() bool { return s.Type == "" || strings.EqualFold(s.Type, "AVRO") }

// HasRules reports whether the schema comes with metadata or rules, which a registry counts as a part of it.
func (s Schema) HasRules() bool { return rulesText(s.Metadata) != "" || rulesText(s.RuleSet) != "" }

// HasRulesOf reports whether two schemas have the same metadata and rules.
func (s Schema) HasRulesOf(other Schema) bool {
	return rulesText(s.Metadata) == rulesText(other.Metadata) && rulesText(s.RuleSet) == rulesText(other.RuleSet)
}

func rulesText(rules jsontext.Value) string {
	rules = rules.Clone()
	if rules.Canonicalize() != nil || string(rules) == "null" || string(rules) == "{}" {
		return ""
	}
	return string(rules)
}

// Reference names a schema whose types another uses.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

func pathOf(subject string) string { return "/subjects/" + url.PathEscape(subject) }

// TopicOf returns a subject's name without -key or -value, and whether that is a topic's.
func TopicOf(subject string) (name string, isKey, isOfTopic bool) {
	if name, ok := strings.CutSuffix(subject, KeySuffix); ok {
		return name, true, isTopic(name)
	}
	name, ok := strings.CutSuffix(subject, ValueSuffix)
	return name, false, ok && isTopic(name)
}

// isTopic reports whether a name is one that a Kafka topic may have.
func isTopic(name string) bool { return topicName.MatchString(name) && name != "." && name != ".." }

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)
