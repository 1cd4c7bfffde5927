package schema

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// A checker collects findings, first while a schema is decoded from text or protobuf and then
// while it is validated. A part that decoding cannot read is marked as a hole. Validation reports
// nothing inside a hole, so that no fault is reported twice.
type checker struct {
	findings Findings
	// path leads to the current part. It becomes a pointer only when there is something to report.
	path []step
	// holes holds the pointers of the parts that could not be read.
	holes map[string]bool

	faults, fields, nesting, suggestions, metadataBytes int
	// fieldSchemas counts those validated so far, and pointerBytes the length of the faults' pointers.
	fieldSchemas, pointerBytes int
	// stopped is set when a limit makes further checking pointless.
	stopped bool
}

// maxPointerBytes keeps many faults under long, deep names from filling memory.
const maxPointerBytes = 8 << 20

// A step is a member's name or, when index is not negative, a place in a list.
type step struct {
	member string
	index  int
}

func (c *checker) enter(member string) { c.path = append(c.path, step{member, -1}) }
func (c *checker) enterItem(index int) { c.path = append(c.path, step{index: index}) }
func (c *checker) leave()              { c.path = c.path[:len(c.path)-1] }

// pointer returns the JSON pointer to the current part, and whether that lies in a hole.
func (c *checker) pointer() (pointer string, inHole bool) {
	var b strings.Builder
	for _, s := range c.path {
		b.WriteByte('/')
		if s.index >= 0 {
			b.WriteString(strconv.Itoa(s.index))
		} else {
			b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text.Shorten(s.member, 80), "~", "~0"), "/", "~1"))
		}
		inHole = inHole || c.holes[b.String()]
	}
	return b.String(), inHole
}

// report adds a finding about the current part.
func (c *checker) report(r rule, message, hint string) {
	c.reportAt(document.Position{}, r, message, hint)
}

// reportOn adds a finding about a member of the current part.
func (c *checker) reportOn(member string, r rule, message, hint string) {
	c.enter(member)
	c.report(r, message, hint)
	c.leave()
}

func (c *checker) reportAt(at document.Position, r rule, message, hint string) {
	if c.stopped {
		return
	}
	pointer, inHole := c.pointer()
	if inHole {
		return
	}
	if r.severity == Invalid {
		c.faults++
		c.pointerBytes += len(pointer)
		if c.faults > maxFaults || c.pointerBytes > maxPointerBytes {
			c.stop(fmt.Sprintf("there are more than %d faults, and the rest are not listed", c.faults-1), "check that this is a schema")
			return
		}
	}
	c.findings = append(c.findings, Finding{
		Rule: r.id, Severity: r.severity, Path: pointer, Pointer: pointer,
		Message: message, Hint: hint, Line: at.Line, Column: at.Column,
	})
}

// markHole marks the current part as a hole.
func (c *checker) markHole() {
	if c.stopped {
		return
	}
	if c.holes == nil {
		c.holes = map[string]bool{}
	}
	pointer, _ := c.pointer()
	c.holes[pointer] = true
}

// missing reports a required member of the current part, and marks it as a hole.
func (c *checker) missing(member string) {
	hint := "add it"
	if member == "nullable" {
		hint = "set it to true or false; it has no default"
	}
	c.enter(member)
	c.report(requiredMissing, text.Quote(member)+" is required", hint)
	c.markHole()
	c.leave()
}

// stop reports that the whole schema exceeds a limit, and ends the check.
func (c *checker) stop(message, hint string) {
	if !c.stopped {
		c.stopped = true
		c.findings = append(c.findings, Finding{Rule: limitExceeded.id, Severity: Invalid, Message: message, Hint: hint})
	}
}

// countFields counts n more fields, and reports whether the check may go on.
func (c *checker) countFields(n int) bool {
	c.fields += n
	if c.fields > maxFields {
		c.stop(fmt.Sprintf("the schema has more than %d fields", maxFields), "split the stream, or gather sparse fields in a map")
	}
	return !c.stopped
}

// keyFits reports whether a key may list this many names. If not, it ends the check.
func (c *checker) keyFits(names int) bool {
	if names > maxFields {
		c.stop(fmt.Sprintf("the key lists more than %d fields", maxFields), "list each field once")
	}
	return names <= maxFields
}

// descend enters a struct, array or map type, unless that is too deep. If it returns true, the
// caller must ascend.
func (c *checker) descend() bool {
	if c.nesting == maxNesting {
		c.report(limitExceeded, fmt.Sprintf("struct, array and map types nest more than %d deep", maxNesting), "flatten the schema")
		c.markHole()
		return false
	}
	if c.stopped {
		return false
	}
	c.nesting++
	return true
}

func (c *checker) ascend() { c.nesting-- }

// didYouMean returns a hint that names the nearest candidate. After a few calls it returns only the
// fallback, since each search may compare the word with every field.
func (c *checker) didYouMean(word string, candidates iter.Seq[string], fallback string) string {
	const maxSuggestions = 10
	c.suggestions++
	if c.suggestions > maxSuggestions {
		return fallback
	}
	return text.DidYouMean(word, candidates, fallback)
}

// finish validates what was decoded. It returns the schema unless it is invalid, and all findings.
func (c *checker) finish(s *Schema) (*Schema, Findings) {
	if s != nil {
		c.validate(s)
	}
	c.findings.Sort()
	if c.findings.Has(Invalid) {
		s = nil
	}
	return s, c.findings
}
