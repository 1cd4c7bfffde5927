package record

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/schema"
)

const farFuture = "RECORD_TIMESTAMP_FAR_FUTURE"

// lastMillis is the last instant of the year 9999.
const lastMillis = 253_402_300_799_999

// Warnings returns what is allowed in a record, but is likely to be a mistake: each timestamp past the
// year 9999, which may be in microseconds. It leaves faults to [Validator.Validate].
func (v *Validator) Warnings(record []byte) schema.Findings {
	if !v.hasTimestamp || !hasLargeNumeral(record) { // most records end here, without a walk
		return nil
	}
	w, _ := v.walkers.Get().(*walker)
	defer v.walkers.Put(w)
	findings := w.record(v.root, record, options{asDelete: true, warn: true})
	return slices.DeleteFunc(findings, func(f schema.Finding) bool { return f.Severity != schema.Warning })
}

// hasLargeNumeral reports whether some text spells a whole number past lastMillis anywhere.
func hasLargeNumeral(text []byte) bool {
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		numeral := text[i : i+numberLength(text[i:])]
		if len(numeral) >= len("253402300799999") || hasExponent(numeral) {
			if value, ok := parseWhole(numeral); ok && value > lastMillis {
				return true
			}
		}
		i += len(numeral)
	}
	return false
}

// checkLikely warns of a valid scalar that is likely to be a mistake.
func (w *walker) checkLikely(n *node, t token, value int64) {
	if n.kind != timestampKind || t.kind != '0' || value <= lastMillis {
		return
	}
	w.add(schema.Finding{
		Rule:     farFuture,
		Severity: schema.Warning,
		Message:  fmt.Sprintf("the timestamp %d is past the year 9999, and may be in microseconds", value),
		Hint:     "use epoch milliseconds",
	})
}

// holdsTimestamp reports whether there is a timestamp at or below n.
func (n *node) holdsTimestamp() bool {
	if n.kind == arrayKind {
		return n.items.holdsTimestamp()
	}
	return n.kind == timestampKind || slices.ContainsFunc(n.fields, (*node).holdsTimestamp)
}
