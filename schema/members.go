package schema

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// isSpellingOf reports whether written is name in some letter case, or in snake_case.
func isSpellingOf(written, name string) bool {
	if written == name {
		return true
	}
	plausibleLength := len(name) <= len(written) && len(written) < 2*len(name)
	return plausibleLength && strings.EqualFold(strings.ReplaceAll(written, "_", ""), name)
}

// indexFolded returns the index of the name that written spells, or -1.
func indexFolded(names []string, written string) int {
	if i := slices.Index(names, written); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return isSpellingOf(written, name) })
}

// members checks an object against the names that it may have. It leaves the object with only
// those members, properly spelled, so that they can be looked up exactly.
func (d *decoder) members(n *document.Node, owner string, names ...string) {
	var seen uint8
	kept := n.Children[:0]
	for _, member := range n.Children {
		if d.stopped {
			break
		}
		i := indexFolded(names, member.Name)
		switch {
		case i < 0:
			// The copy keeps names off the heap in the usual case, where all is well.
			known := slices.Clone(names)
			d.enter(member.Name)
			d.reportAt(member.At, unknownMember, owner+" has no member "+text.Quote(member.Name),
				d.didYouMean(member.Name, slices.Values(known), "its members are "+strings.Join(known, ", ")))
			d.leave()
		case seen&(1<<i) != 0:
			d.enter(names[i])
			d.reportAt(member.At, malformed, "the member "+text.Quote(names[i])+" is given twice, in different spellings", "keep one of them")
			d.leave()
		default:
			seen |= 1 << i
			member.Name = names[i]
			kept = append(kept, member)
		}
	}
	n.Children = kept
}

// tag returns the "type" member, which decides what other members an object may have.
func (d *decoder) tag(n *document.Node) (string, bool) {
	for i := range n.Children {
		if member := &n.Children[i]; isSpellingOf(member.Name, "type") {
			member.Name = "type"
		}
	}
	if tag := d.required(n, "type", document.String); tag != nil {
		return tag.Text, true
	}
	return "", false
}

// expect reports whether n, the current part, is of this kind. If not, it reports a
// fault and marks the part as a hole.
func (c *checker) expect(n *document.Node, kind document.Kind) bool {
	_, isText := n.AsString()
	if n.Kind == kind || kind == document.String && isText {
		return true
	}
	found, hint := n.Kind.String(), "write "+kind.String()
	if n.Kind == document.String {
		found = "the string " + text.Quote(n.Text)
	}
	switch kind {
	case document.Bool:
		hint = "write true or false, without quotes"
	case document.Number:
		hint = "write a number, without quotes"
	case document.Array:
		hint = "write a list, even for one item"
	case document.Object:
		if n.Kind == document.String && strings.HasPrefix(strings.TrimSpace(n.Text), "{") {
			hint = "this is JSON inside a string; write the object itself"
		}
	case document.Null, document.String:
	}
	c.reportAt(n.At, malformed, "expected "+kind.String()+", found "+found, hint)
	c.markHole()
	return false
}

// required returns a member of this kind, or reports why there is none and returns nil.
func (d *decoder) required(parent *document.Node, member string, kind document.Kind) *document.Node {
	n := parent.Member(member)
	if n == nil {
		d.missing(member)
		return nil
	}
	d.enter(member)
	defer d.leave()
	if !d.expect(n, kind) {
		return nil
	}
	return n
}

func (d *decoder) requiredText(parent *document.Node, member string) string {
	if n := d.required(parent, member, document.String); n != nil {
		return d.text(n)
	}
	return ""
}

// text returns a copy, so that a schema does not keep its whole file in memory.
func (d *decoder) text(n *document.Node) string {
	if !d.expect(n, document.String) {
		return ""
	}
	return strings.Clone(n.Text)
}

// items visits each item of an optional list.
func (d *decoder) items(parent *document.Node, member string, visit func(*document.Node)) {
	list := parent.Member(member)
	if list == nil {
		return
	}
	d.enter(member)
	defer d.leave()
	if !d.expect(list, document.Array) {
		return
	}
	for i := 0; i < len(list.Children) && !d.stopped; i++ {
		d.enterItem(i)
		visit(&list.Children[i])
		d.leave()
	}
}

// unreadable reports a text that is not a document.
func (c *checker) unreadable(err *document.Error) {
	r := malformed
	if err.OverLimit {
		r = limitExceeded
	}
	c.reportAt(err.At, r, err.Message, err.Hint)
}
