package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
)

// Severity says what a finding means for the schema or the change.
type Severity string

// The severities.
const (
	Invalid  Severity = "INVALID"  // it is not a schema
	Conflict Severity = "CONFLICT" // two branches changed one thing in different ways
	Gated    Severity = "GATED"    // it alters the key or CDC, and must be acknowledged
	Breaking Severity = "BREAKING" // the branch's compatibility mode refuses it
	Warning  Severity = "WARNING"  // it is allowed
)

// Finding is one thing that a check found.
type Finding struct {
	// Rule is a stable id, such as KEY_TYPE_CHANGED.
	Rule     string
	Severity Severity
	// Path is a JSON pointer for a validation finding (/fields/2/name), and a path by name for a
	// change (address.city, tags[], attrs{key}, attrs{value}).
	Path    string
	Message string
	// Hint says what to do instead.
	Hint string
	// AgainstVersion is the newest version that a change breaks, or 0.
	AgainstVersion int32
	// Pointer is a JSON pointer to the nearest part of the schema that was checked.
	Pointer string
	// Line and Column place Pointer in the schema's text. They count from 1, and are 0 if unknown.
	Line, Column int32
}

// String returns the finding, without its severity, as one line that is safe to print.
func (f Finding) String() string {
	var b strings.Builder
	b.WriteString(f.Rule)
	if f.Path != "" {
		b.WriteString(" at " + f.Path)
	}
	if f.Line > 0 {
		fmt.Fprintf(&b, " (line %d, column %d)", f.Line, f.Column)
	}
	b.WriteString(": " + f.Message)
	if f.Hint != "" {
		b.WriteString("; " + f.Hint)
	}
	return text.Printable(b.String())
}

// Findings are the results of a check, the gravest first.
type Findings []Finding

// Has reports whether any finding has this severity.
func (fs Findings) Has(severity Severity) bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == severity })
}

// Rules returns the ids of the rules that were found with this severity, each once.
func (fs Findings) Rules(severity Severity) []string {
	var rules []string
	for _, f := range fs {
		if f.Severity == severity && !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

// Allowed reports whether there is nothing graver than a warning.
func (fs Findings) Allowed() bool {
	return !slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity != Warning })
}

// Sort puts the gravest findings first, and otherwise keeps their order.
func (fs Findings) Sort() {
	order := []Severity{Invalid, Conflict, Gated, Breaking, Warning}
	slices.SortStableFunc(fs, func(a, b Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
}

// InvalidError is the error for a text or message that is not a valid schema.
type InvalidError struct {
	// Findings holds every fault, and any warnings after them.
	Findings Findings
}

func (e *InvalidError) Error() string {
	switch len(e.Findings) {
	case 0:
		return "invalid schema"
	case 1:
		return "invalid schema: " + e.Findings[0].String()
	}
	return fmt.Sprintf("invalid schema: %s (and %s)", e.Findings[0], text.Count(len(e.Findings)-1, "more finding"))
}
