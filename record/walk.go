package record

import (
	"fmt"

	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// A walker checks one record at a time. Paths cost nothing until there is a fault: each level adds
// its step to the faults found below it, on the way back up.
type walker struct {
	scanner
	options
	findings schema.Findings
	// partial is set if the record lacks a value that only a delete may lack.
	partial bool
	// values holds the kept fields' values by slot. Slot 0 takes all the others.
	values []token
	// filled lists the other slots that this record has filled.
	filled []int
	// objects counts the objects that the walker has read, in all records. seenIn holds, for each
	// field, the number of the last object that had it, and so never has to be cleared.
	objects uint64
	seenIn  []uint64
	// suggestions counts the searches for a misspelt name, which are expensive.
	suggestions int
}

// options change what a walk reports.
type options struct {
	// asDelete lets the record lack the values that a delete does not need.
	asDelete bool
	// warn adds warnings to the faults.
	warn bool
}

func (w *walker) record(root *node, record []byte, o options) schema.Findings {
	if len(record) > MaxBytes {
		return schema.Findings{tooLarge()}
	}
	for _, slot := range w.filled {
		w.values[slot] = token{}
	}
	*w = walker{scanner: scanner{in: record}, options: o, values: w.values, filled: w.filled[:0], objects: w.objects, seenIn: w.seenIn}
	w.value(root)
	w.peek() // skip trailing white space
	wellFormed := !w.broken && w.at == len(record)
	if !wellFormed && len(w.findings) < maxFaults {
		return schema.Findings{badSyntax(record)}
	}
	for i := range w.findings {
		if path := w.findings[i].Path; path != "" {
			w.findings[i].Path = path[1:] // the dot before a top-level name
		}
	}
	return w.findings
}

// prependStep puts a step before the paths of the findings from index since onwards.
func (w *walker) prependStep(since int, step string) {
	for i := since; i < len(w.findings); i++ {
		w.findings[i].Path = step + w.findings[i].Path
	}
}

// value checks the next value, and returns it if it is a valid scalar.
func (w *walker) value(n *node) token {
	start := w.at
	t := w.next()
	switch {
	case t.kind == 0 && n.nullable, w.broken:
	case t.kind == 0 && w.mayLack(n):
		w.partial = true
	case t.kind == '{' && n.kind == structKind:
		w.members(n)
	case t.kind == '{' && n.kind == mapKind && n.key.kind < structKind:
		w.namedEntries(n)
	case t.kind == '[' && (n.kind == arrayKind || n.kind == mapKind):
		w.items(n)
	default:
		if value, ok := n.read(t); ok {
			if w.warn {
				w.checkLikely(n, t, value)
			}
			return t
		}
		w.mismatch(n, t, w.skipFrom(start))
	}
	return token{}
}

func (w *walker) mayLack(field *node) bool { return w.asDelete && field.optionalInDelete }

// members checks an object whose brace has been read. It returns the value of the first field.
func (w *walker) members(n *node) (first token) {
	w.objects++
	object := w.objects
	required, next := 0, 0 // next is the index of the field after the last one found
	for count := 0; w.more(count, '}'); count++ {
		name := w.name()
		faults := len(w.findings)
		i, known := next, true
		if i >= len(n.fields) || n.fields[i].name != string(name) { // members mostly come in order
			i, known = n.byName[string(name)]
		}
		switch {
		case !known:
			w.unknown(n, string(name), next)
		case w.seenIn[n.fields[i].id] == object:
			w.skipFrom(w.at)
			w.report(duplicate, "the member is given twice", "keep one of them")
		default:
			field := n.fields[i]
			w.seenIn[field.id] = object
			w.values[field.slot] = w.value(field)
			if field.slot != 0 {
				w.filled = append(w.filled, field.slot)
			}
			if i == 0 {
				first = w.values[field.slot]
			}
			if !field.nullable {
				required++
			}
			next = i + 1
		}
		if len(w.findings) > faults {
			w.prependStep(faults, "."+fieldpath.Name(string(name)))
		}
	}
	for i := 0; required < len(n.required) && i < len(n.required) && !w.broken; i++ {
		switch field := n.required[i]; {
		case w.seenIn[field.id] == object:
		case w.mayLack(field):
			w.partial = true
		default:
			faults := len(w.findings)
			w.report(missing, "expected "+field.expected()+", found nothing", "give it a value")
			w.prependStep(faults, "."+fieldpath.Name(field.name))
		}
	}
	return first
}

// items checks an array, or a map that is given as a list of entries.
func (w *walker) items(n *node) {
	var keys keySet
	for i := 0; w.more(i, ']'); i++ {
		faults := len(w.findings)
		switch {
		case n.kind == arrayKind:
			w.value(n.items)
		case w.peek() != '{':
			w.report(mistyped, `expected an entry, {"key": …, "value": …}, found `+excerpt(w.skipFrom(w.at)), "")
		default:
			w.at++
			key := w.members(n)
			if len(w.findings) == faults && !w.broken && n.key.kind < structKind {
				w.checkDistinct(&keys, n.key, key)
			}
		}
		if len(w.findings) > faults {
			w.prependStep(faults, fmt.Sprintf("[%d]", i))
		}
	}
}

// namedEntries checks a map that is given as an object, whose names spell its keys.
func (w *walker) namedEntries(n *node) {
	var keys keySet
	for i := 0; w.more(i, '}'); i++ {
		name := w.name()
		faults := len(w.findings)
		key := n.key.spelledBy(name)
		if value, ok := n.key.read(key); ok {
			if w.warn {
				w.checkLikely(n.key, key, value)
			}
			w.checkDistinct(&keys, n.key, key)
		} else {
			w.report(mistyped, "expected a key that is "+n.key.expected()+", found "+quoteKey(name), "")
		}
		w.value(n.items)
		if len(w.findings) > faults {
			w.prependStep(faults, "{"+quoteKey(name)+"}")
		}
	}
}

// A keySet holds a map's scalar keys by value, however they were spelled.
type keySet map[string]struct{}

func (w *walker) checkDistinct(keys *keySet, n *node, key token) {
	if *keys == nil {
		*keys = keySet{}
	}
	size := len(*keys)
	(*keys)[string(n.appendAvro(make([]byte, 0, 64), key))] = struct{}{}
	if len(*keys) == size {
		w.report(duplicate, "the map has this key twice", "keep one of them")
	}
}
