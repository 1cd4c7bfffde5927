// Package fieldpath names the parts of a schema: address.city, tags[], attrs{key}, attrs{value}.
package fieldpath

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/streamschema/registry/internal/text"
)

// The paths of many fields under a few huge names must not fill memory. So a name is cut short, and
// in a very long path the names before the last are cut shorter.
const (
	longestName     = 256
	longestPath     = 512
	longestAncestor = 16
)

// The suffixes that lead into an array or a map.
const (
	Items = "[]"
	Key   = "{key}"
	Value = "{value}"
)

// Name returns a field's name as it stands in a path: in backticks unless it is all letters,
// digits and underscores. A backtick in the name is doubled.
func Name(name string) string { return spell(name, longestName) }

func spell(name string, limit int) string {
	if tail := limit / 4; len(name) > limit { // names that share a start mostly differ at the end
		name = text.Shorten(name, limit-tail) + strings.ToValidUTF8(name[len(name)-tail:], "")
	}
	special := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name != "" && !strings.ContainsFunc(name, special) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Join returns the path of a field of the struct at parent, which is empty for the top level.
func Join(parent, name string) string {
	if parent == "" {
		return Name(name)
	}
	return parent + "." + Name(name)
}

// Trail follows a walk through a schema. It builds no string until it is asked for one.
type Trail []step

type step struct {
	suffix string // empty for a field
	name   string
	index  int
}

// EnterField steps into a field, which has this index among its siblings.
func (t *Trail) EnterField(name string, index int) { *t = append(*t, step{name: name, index: index}) }

// Enter steps into an array's [Items], or a map's [Key] or [Value].
func (t *Trail) Enter(suffix string) { *t = append(*t, step{suffix: suffix}) }

// Leave undoes the last step.
func (t *Trail) Leave() { *t = (*t)[:len(*t)-1] }

// Path returns the path by name.
func (t Trail) Path() string {
	length := 0
	for _, s := range t {
		length += len(s.name)
	}
	var b strings.Builder
	for i, s := range t {
		limit := longestName
		if length > longestPath && i < len(t)-1 {
			limit = longestAncestor
		}
		switch {
		case s.suffix != "":
			b.WriteString(s.suffix)
		case i > 0:
			b.WriteString("." + spell(s.name, limit))
		default:
			b.WriteString(spell(s.name, limit))
		}
	}
	return b.String()
}

// Pointer returns the JSON pointer to the field schema. A negative index stands for a field that
// is not there, and the pointer then ends at the list that lacks it.
func (t Trail) Pointer() string {
	var b strings.Builder
	for i, s := range t {
		switch {
		case s.suffix == Items:
			b.WriteString("/dataType/itemsSchema")
		case s.suffix == Key:
			b.WriteString("/dataType/keySchema")
		case s.suffix == Value:
			b.WriteString("/dataType/valueSchema")
		case i == 0:
			b.WriteString("/fields")
		default:
			b.WriteString("/dataType/subFields")
		}
		if s.suffix == "" && s.index >= 0 {
			b.WriteString("/" + strconv.Itoa(s.index) + "/schema")
		}
	}
	return b.String()
}

// Split returns a path's steps: each a name as [Name] spells it, or a suffix.
func Split(path string) []string {
	var (
		steps  []string
		start  int
		quoted bool
	)
	for i, r := range path {
		switch {
		case r == '`':
			quoted = !quoted
		case quoted:
		case r == '.':
			steps = append(steps, path[start:i])
			start = i + 1
		case r == '[' || r == '{':
			steps = append(steps, path[start:i])
			start = i
		}
	}
	return append(steps, path[start:])
}

// LooksLike reports whether a word that is searched for is to be compared with paths, and not only with
// names. If all were, addr* would find every field in address.
func LooksLike(word string) bool { return strings.ContainsAny(word, ".[{`") }
