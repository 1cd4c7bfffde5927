package record

import (
	"bytes"
	"fmt"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// The rules that a record can break.
const (
	malformed = "RECORD_MALFORMED"
	oversized = "RECORD_TOO_LARGE"
	mistyped  = "RECORD_VALUE_INVALID"
	missing   = "RECORD_VALUE_MISSING"
	unknown   = "RECORD_MEMBER_UNKNOWN"
	duplicate = "RECORD_MEMBER_DUPLICATE"
)

const maxFaults = 100

func fault(rule, message, hint string) schema.Finding {
	return schema.Finding{Rule: rule, Severity: schema.Invalid, Message: message, Hint: hint}
}

func (w *walker) report(rule, message, hint string) { w.add(fault(rule, message, hint)) }

func (w *walker) add(finding schema.Finding) {
	if w.broken {
		return
	}
	w.findings = append(w.findings, finding)
	if len(w.findings) == maxFaults {
		w.findings[maxFaults-1].Hint = "the rest of the record was not checked"
		w.fail() // which ends the walk
	}
}

func tooLarge() schema.Finding {
	return fault(oversized, fmt.Sprintf("the record is larger than %d MiB", MaxBytes>>20), "")
}

func badSyntax(record []byte) schema.Finding {
	if len(bytes.TrimSpace(record)) == 0 {
		return fault(malformed, "expected an object, found nothing", "look for a stray comma")
	}
	if _, err := document.ReadJSON(record); err != nil {
		hint := ""
		if bytes.Contains(record, []byte("}\r{")) {
			hint = "the lines end in CR alone; save them with LF or CRLF"
		}
		if err.At.Line > 1 {
			return fault(malformed, fmt.Sprintf("%s, on the record's line %d", err.Message, err.At.Line), hint)
		}
		const lead = 30
		near := record[offsetOf(record, int(err.At.Column)-lead):]
		return fault(malformed, fmt.Sprintf("%s, at character %d, near %s", err.Message, err.At.Column, excerpt(near)), hint)
	}
	return fault(malformed, "the record is not plain UTF-8: "+excerpt(record), "remove any byte-order mark")
}

func (w *walker) mismatch(n *node, t token, raw []byte) {
	rule, hint := mistyped, ""
	switch {
	case t.kind == 0:
		rule, hint = missing, "give it a value"
	case n.kind == timestampKind && n.inKey && t.kind == '"':
		hint = "in a key, use epoch milliseconds"
		if millis, ok := parseInstant(t.text); ok {
			hint = fmt.Sprint(hint, ": ", millis)
		}
	}
	w.report(rule, "expected "+n.expected()+", found "+excerpt(raw), hint)
}

// unknown reports a member that n lacks. It stands where the field with the index place was expected.
func (w *walker) unknown(n *node, name string, place int) {
	value := w.skipFrom(w.at)
	hint := "remove it, or add it to the schema"
	w.suggestions++
	if w.suggestions <= 3 {
		hint = text.DidYouMean(name, func(yield func(string) bool) {
			for _, field := range w.candidates(n, place) {
				if !yield(field.name) {
					return
				}
			}
		}, hint)
	}
	w.report(unknown, "expected no such member, found "+excerpt(value), hint)
}

// candidates returns the fields that an unknown member's name is compared with. Of a wide struct
// these are the ones around its place, so that a short record never costs a long search.
func (w *walker) candidates(n *node, place int) []*node {
	const fewest, shortestMember = 128, len(`"a":0,`)
	count := min(max(fewest, len(w.in)/shortestMember), len(n.fields))
	first := min(max(place-count/2, 0), len(n.fields)-count)
	return n.fields[first : first+count]
}

// expected describes the values that a node takes.
func (n *node) expected() string {
	switch n.kind {
	case booleanKind:
		return "true or false"
	case wholeKind:
		return fmt.Sprintf("a whole number from %d to %d", n.least, n.most)
	case floatKind, doubleKind:
		return `a number that fits a ` + n.typeName + `, or "NaN", "Infinity" or "-Infinity"`
	case decimalKind:
		return fmt.Sprintf("a number with at most %s before the point and %d after it", text.Count(n.precision-n.scale, "digit"), n.scale)
	case stringKind:
		return "a string"
	case binaryKind:
		return "a string of standard base64, with padding"
	case dateKind:
		return `a date such as "2026-01-31"`
	case timestampKind:
		if n.inKey {
			return "a whole number of epoch milliseconds"
		}
		return `epoch milliseconds, or a time with an offset such as "2026-01-31T09:30:00.250Z", no finer than milliseconds`
	case arrayKind:
		return "a list"
	case mapKind:
		if n.key.kind >= structKind {
			return `a list of {"key": …, "value": …}`
		}
		return `an object, or a list of {"key": …, "value": …}`
	default:
		return "an object"
	}
}
