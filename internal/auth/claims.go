package auth

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// A caller's id and name are stored, so they are bounded.
const maxSubjectBytes, maxNameBytes = 512, 256

// claims are what a JWT says of its bearer.
type claims struct {
	root *document.Node
	from issuerKind
}

// at returns the claim at a path of members, or nil. An email address that the issuer has not
// verified counts as missing, since anyone may have typed it.
func (c claims) at(path ...string) *document.Node {
	if path[0] == "email" && !c.emailIsVerified() {
		return nil
	}
	node := c.root
	for _, name := range path {
		node = node.Member(name)
	}
	return node
}

// single returns a claim that is one string, or else nothing.
func (c claims) single(name string) string {
	value, _ := c.at(name).AsString()
	return value
}

// values returns a claim's value, or each of a list's, as text. Objects, nulls and empty strings are left out.
func (c claims) values(path ...string) []string {
	var values []string
	for _, item := range c.at(path...).Items() {
		if isScalar(item) {
			values = append(values, item.Text)
		}
	}
	return values
}

func (c claims) hasAudience(audience string) bool { return slices.Contains(c.values("aud"), audience) }

func isScalar(node document.Node) bool {
	return node.Text != "" && (node.Kind == document.String || node.Kind == document.Number || node.Kind == document.Bool)
}

// A rule gives its grants to a token that meets all of its conditions.
type rule struct {
	conditions []condition
	grants     []Grant
}

// A condition is met when any value of a claim matches any of the patterns.
type condition struct {
	path     []string
	patterns []string
}

func (r rule) appliesTo(c claims) bool {
	return !slices.ContainsFunc(r.conditions, func(wanted condition) bool { return !wanted.isMetBy(c) })
}

func (r rule) needsEmail() bool {
	return slices.ContainsFunc(r.conditions, func(wanted condition) bool { return wanted.path[0] == "email" })
}

func (w condition) isMetBy(c claims) bool {
	return slices.ContainsFunc(c.values(w.path...), func(value string) bool {
		return slices.ContainsFunc(w.patterns, func(pattern string) bool { return text.Matches(pattern, value) })
	})
}

// callerWith returns the caller whom verified claims describe, with the grants of every rule that applies.
func (i *issuer) callerWith(c claims) (*Caller, error) {
	if c.from == entraIssuer && (c.single("oid") == "" || c.single("tid") == "") {
		return nil, errNoObjectID
	}
	subject, person := c.single("sub"), c.person()
	if !isStorable(subject) || !isStorable(person) {
		return nil, errSubject
	}
	name := cmp.Or(strings.TrimSpace(c.single(i.nameClaim)), c.fallbackName())
	caller := &Caller{
		ID:        oidcID(i.directory, person),
		SubjectID: oidcID(i.url, subject),
		Name:      strings.Clone(text.Shorten(text.Printable(name), maxNameBytes)),
	}
	for _, r := range i.rules {
		if r.appliesTo(c) {
			caller.Grants = append(caller.Grants, r.grants...)
		}
	}
	if len(caller.Grants) == 0 && c.from == entraIssuer && !c.emailIsVerified() && slices.ContainsFunc(i.rules, rule.needsEmail) {
		return nil, errEntraEmail
	}
	return caller, nil
}

func isStorable(id string) bool {
	return id != "" && len(id) <= maxSubjectBytes && text.Printable(id) == id
}
