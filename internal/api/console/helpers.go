package console

import (
	"html/template"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
)

// helpers are the functions that templates may call.
func helpers() template.FuncMap {
	return template.FuncMap{
		"to":    func() addresses { return to },
		"ref":   text.Ref,
		"count": text.Count[int],
		// HTML escaping leaves control characters and direction overrides at work, or unseen.
		"plain":    text.Printable,
		"when":     func(t time.Time) string { return t.Format("2 Jan 2006, 15:04 UTC") },
		"age":      func(t time.Time) string { return text.Age(time.Since(t)) },
		"reads":    describeReads,
		"roll":     listConsumers,
		"contact":  splitContact,
		"state":    stateOf,
		"fullStop": withFullStop,
		"shorten":  text.Shorten,
		"names":    func(names []string) string { return text.Printable(strings.Join(names, ", ")) },
		"prior":    func(number int32) int32 { return number - 1 },
		"origin": func(v *model.Version) string {
			_, verb, _ := strings.Cut(string(v.Origin), "_")
			return strings.ToLower(verb)
		},
	}
}

// withFullStop ends a message as a sentence, unless it is a question.
func withFullStop(message string) string {
	if strings.HasSuffix(message, "?") {
		return message
	}
	return message + "."
}
