package record

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/streamschema/registry/internal/text/document"
)

// A rewriter follows a plan through a value that is valid under the writer's schema.
type rewriter struct {
	scanner
	out []byte
	// written is a stack of the members of the objects that are still open.
	written []span
}

// A span is where a member stands in the output, with the comma after it.
type span struct{ place, start, end int }

func (p *plan) rewrite(value []byte) []byte {
	r := rewriter{scanner: scanner{in: value}, out: make([]byte, 0, len(value)), written: make([]span, 0, 32)}
	r.value(p)
	return r.out
}

func (r *rewriter) value(p *plan) {
	switch c := r.peek(); {
	case len(r.out) > MaxBytes: // defaults in a long list could otherwise fill the memory
		r.fail()
	case c == 'n':
		r.out = append(r.out, r.skip()...)
	case p.from.kind != p.to.kind:
		r.retyped(p.from)
	case p.to.kind == structKind:
		r.members(p)
	case c == '{':
		r.namedEntries(p)
	case c == '[':
		r.items(p)
	default:
		r.out = append(r.out, r.skip()...)
	}
}

// skip passes over the next value, and returns it as it was written.
func (r *rewriter) skip() []byte {
	c := r.peek()
	start := r.at
	if c == '{' || c == '[' {
		return r.skipFrom(start)
	}
	r.next()
	return r.in[start:r.at]
}

// retyped copies a value whose type has become one of another kind. An exact number or a timestamp gets
// one spelling, since the new type might otherwise take "1" and refuse 1, though they are the same long.
func (r *rewriter) retyped(from *node) {
	switch from.kind {
	case wholeKind, timestampKind:
		value, _ := from.read(r.next())
		r.out = strconv.AppendInt(r.out, value, 10)
	case decimalKind:
		exact, _ := document.ParseExact(string(r.next().text))
		r.out = append(r.out, exact.String()...)
	default:
		r.out = append(r.out, r.skip()...)
	}
}

// members rewrites a struct, or a map's entry.
func (r *rewriter) members(p *plan) {
	r.open('{')
	first := len(r.written)
	for i := 0; r.more(i, '}'); i++ {
		if m := p.members[string(r.name())]; m != nil {
			r.member(m)
		} else {
			r.skip()
		}
	}
	for _, m := range p.defaults {
		r.member(m)
	}
	r.sort(r.written[first:])
	r.written = r.written[:first]
	r.close('}')
}

func (r *rewriter) member(m *member) {
	start := len(r.out)
	r.out = append(r.out, m.label...)
	if m.plan != nil {
		r.value(m.plan)
	} else {
		r.out = append(r.out, m.value...)
	}
	r.out = append(r.out, ',')
	r.written = append(r.written, span{m.place, start, len(r.out)})
}

// sort puts the members that end the output in the reader's order.
func (r *rewriter) sort(members []span) {
	byPlace := func(a, b span) int { return cmp.Compare(a.place, b.place) }
	if slices.IsSortedFunc(members, byPlace) {
		return
	}
	start := members[0].start
	unsorted := bytes.Clone(r.out[start:])
	slices.SortFunc(members, byPlace)
	r.out = r.out[:start]
	for _, m := range members {
		r.out = append(r.out, unsorted[m.start-start:m.end-start]...)
	}
}

// items rewrites an array, or a map that is given as a list of entries.
func (r *rewriter) items(p *plan) {
	r.open('[')
	for i := 0; r.more(i, ']'); i++ {
		if p.to.kind == arrayKind {
			r.value(p.items)
		} else {
			r.members(p)
		}
		r.out = append(r.out, ',')
	}
	r.close(']')
}

// namedEntries rewrites a map that is given as an object. Its names stay as they are.
func (r *rewriter) namedEntries(p *plan) {
	r.open('{')
	for i := 0; r.more(i, '}'); i++ {
		r.out = append(r.out, r.skip()...)
		r.expect(':')
		r.out = append(r.out, ':')
		r.value(p.items)
		r.out = append(r.out, ',')
	}
	r.close('}')
}

func (r *rewriter) open(bracket byte) {
	r.expect(bracket)
	r.out = append(r.out, bracket)
}

// close writes a closing bracket in place of the comma after the last item.
func (r *rewriter) close(bracket byte) {
	r.out = append(bytes.TrimSuffix(r.out, []byte(",")), bracket)
}
