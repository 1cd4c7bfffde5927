package convert

import (
	"fmt"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

type rule struct {
	id       string
	severity schema.Severity
}

var (
	loss        = rule{"CONVERSION_LOSS", schema.Warning}
	unsupported = rule{"CONVERSION_UNSUPPORTED", schema.Invalid}
	malformed   = rule{"MALFORMED", schema.Invalid}
	tooLarge    = rule{"LIMIT_EXCEEDED", schema.Invalid}
)

// The paths of the two settings, as a diff has them.
const (
	keyPath = "keyFieldNames"
	cdcPath = "changeDataCapture"
)

// A reporter collects findings during a walk.
type reporter struct {
	trail    fieldpath.Trail
	findings schema.Findings
	// faults and losses count the findings of each severity, listed or not.
	faults, losses int
}

// maxListed is how many faults, and how many losses, a conversion lists.
const maxListed = 20_000

// hasRoom counts a finding, and reports whether to list it. In place of the first that is not listed,
// it adds one that says so.
func (r *reporter) hasRoom(rule rule) bool {
	count, noun := &r.losses, "losses"
	if rule.severity == schema.Invalid {
		count, noun, rule = &r.faults, "faults", tooLarge
	}
	*count++
	if *count == maxListed+1 {
		message := fmt.Sprintf("there are more than %d %s, and the rest are not listed", maxListed, noun)
		r.findings = append(r.findings, schema.Finding{Rule: rule.id, Severity: rule.severity, Message: message})
	}
	return *count <= maxListed
}

// report adds a finding at the current path, and at a node's place if there is one.
func (r *reporter) report(rule rule, at *document.Node, message, hint string) {
	if !r.hasRoom(rule) {
		return
	}
	f := schema.Finding{Rule: rule.id, Severity: rule.severity, Path: r.trail.Path(), Message: message, Hint: hint}
	if at != nil {
		f.Line, f.Column = at.At.Line, at.At.Column
	}
	r.findings = append(r.findings, f)
}

// reportAtPath adds a finding that has no place in the source, such as one about the key or CDC.
func (r *reporter) reportAtPath(rule rule, path, message, hint string) {
	if !r.hasRoom(rule) {
		return
	}
	r.findings = append(r.findings, schema.Finding{Rule: rule.id, Severity: rule.severity, Path: path, Message: message, Hint: hint})
}
