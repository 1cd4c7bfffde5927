package output

import (
	"fmt"
	"strings"

	"github.com/streamschema/registry/schema"
)

// A Cause is a warning that applies in one place or several.
type Cause struct {
	schema.Finding
	// File is that of the first place, and may be empty.
	File string
	// Places is empty if there is only one, which the finding then names.
	Places []string
	// SQL mends it in all of them.
	SQL []string
}

// mostPlaces bounds those that are printed for a cause.
const mostPlaces = 20

// Causes prints a paragraph for each cause. The SQL is whole, so that it can be pasted.
func (t textRenderer) Causes(causes []Cause) {
	p := t.stdout
	for _, c := range causes {
		p.heading("", c.Finding)
		p.Line(Plain, "%12s%s", "", c.Message)
		for _, place := range c.Places[:min(len(c.Places), mostPlaces)] {
			p.Line(Bold, "%14s%s", "", place)
		}
		if more := len(c.Places) - mostPlaces; more > 0 {
			p.Line(Faint, "%14sand %d more, which --output json lists", "", more)
		}
		if len(c.SQL) > 0 {
			c.Hint += ":"
		}
		p.hint(c.Finding)
		for _, statement := range c.SQL {
			p.Line(Plain, "%14s%s", "", statement)
		}
	}
}

// Causes prints one annotation for each cause, as GitHub shows only a step's first ten.
func (g *githubRenderer) Causes(causes []Cause) {
	for _, c := range causes {
		if len(c.Places) > 0 {
			c.Message += " (" + firstOf(c.Places, "; ") + ")"
		}
		if len(c.SQL) > 0 {
			c.Hint += ": " + firstOf(c.SQL, " ")
		}
		g.annotate(g.stdout, c.File, c.Finding)
	}
}

func firstOf(items []string, separator string) string {
	if more := len(items) - mostPlaces; more > 0 {
		return fmt.Sprintf("%s%sand %d more, which --output json lists", strings.Join(items[:mostPlaces], separator), separator, more)
	}
	return strings.Join(items, separator)
}
