package registry

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
)

// AuditFilter narrows a list of events by when, who and what. All that is set must hold.
type AuditFilter struct {
	// Since is included, and Until is not.
	Since, Until *time.Time
	// Author is a name or a pattern.
	Author string
	// Kinds are alternatives.
	Kinds []model.EventKind
	// Rule was acknowledged, waived or warned of.
	Rule string
	// Proposal is the one that an event concerns or lands.
	Proposal int64
}

var ruleSyntax = regexp.MustCompile(`^[A-Z0-9_]{0,128}$`)

func (f AuditFilter) check() error {
	if f.Since != nil && f.Until != nil && f.Until.Before(*f.Since) {
		return fault.Invalid("until", "is before since")
	}
	if !ruleSyntax.MatchString(f.Rule) {
		return fault.Invalid("rule", "%s is not a rule's id, such as KEY_TYPE_CHANGED", text.Quote(f.Rule))
	}
	return argument.Text("author", f.Author)
}

// seal is empty for the zero filter, which leaves the tokens of an unfiltered list as they were released.
func (f AuditFilter) seal() string {
	var b strings.Builder
	if f.Since != nil {
		fmt.Fprintf(&b, " since %s", f.Since.UTC().Format(time.RFC3339Nano))
	}
	if f.Until != nil {
		fmt.Fprintf(&b, " until %s", f.Until.UTC().Format(time.RFC3339Nano))
	}
	if f.Author != "" {
		fmt.Fprintf(&b, " author %q", f.Author)
	}
	if len(f.Kinds) > 0 {
		fmt.Fprintf(&b, " kinds %q", f.distinctKinds())
	}
	if f.Rule != "" {
		fmt.Fprintf(&b, " rule %q", f.Rule)
	}
	if f.Proposal != 0 {
		fmt.Fprintf(&b, " proposal %d", f.Proposal)
	}
	return b.String()
}

func (f AuditFilter) distinctKinds() []model.EventKind {
	return slices.Compact(slices.Sorted(slices.Values(f.Kinds)))
}

// forStore returns the query that finds the filter's events, and some that [AuditFilter.admits] turns away.
func (f AuditFilter) forStore(stream string) store.EventQuery {
	return store.EventQuery{Stream: stream, Since: f.Since, Until: f.Until, Kinds: f.distinctKinds(), Author: f.Author, Rule: f.Rule, Proposal: f.Proposal}
}

// admits checks the author and the rule, which the store matches only roughly.
func (f AuditFilter) admits(e model.Event) bool {
	if f.Author != "" && !text.Matches(f.Author, e.Author) {
		return false
	}
	ofRule := func(finding string) bool { return strings.HasPrefix(finding, f.Rule+":") }
	return f.Rule == "" || slices.Contains(e.Acknowledged, f.Rule) || slices.ContainsFunc(slices.Concat(e.Waived, e.Warnings), ofRule)
}
