package change

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// An effect is what makes two changes the same, apart from whether they start an epoch.
type effect struct {
	kind          model.ChangeKind
	branch        string
	head          int32
	schema        schema.Fingerprint
	sourceBranch  string
	sourceVersion int32
	mode          compat.Mode
	approvals     int32
	place         compat.Place

	consumer, contact, fields string
	refresh                   bool
}

func effectOf(c model.Change) effect {
	e := effect{
		kind: c.Kind, branch: c.Branch, head: c.Head, schema: c.Schema, sourceBranch: c.SourceBranch, sourceVersion: c.SourceVersion,
		mode: c.Mode, approvals: c.Approvals, consumer: c.Consumer, contact: c.Contact, fields: strings.Join(c.Fields, "\x00"), refresh: c.Refresh,
		place: c.Place,
	}
	// A merge, a reset and a registration that give one head the same schema can land each other's proposals.
	if c.Kind == mergeKind || c.Kind == resetKind {
		e.kind, e.sourceBranch, e.sourceVersion = registerKind, "", 0
	}
	return e
}

// digest stands for some texts. Digests are stored, so it must never change.
func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Shown is a digest of the change, the findings and the consumers that the proposal's reviewers see. Another
// admin's approval leaves it as it is.
func (p Proposal) Shown() string {
	head := model.Ref{Stream: p.Stream, Branch: p.Change.Branch, Number: p.Change.Head}
	change := []string{head.String(), Summary(p.Change), p.Change.Schema.String(), p.Binding.Facts}
	return digest(slices.Concat(change, p.Binding.Broken, p.Consumers)...)
}

// GroupOf returns the group that a proposer has named. It is theirs alone, so nobody else can add to it.
func GroupOf(proposer model.Person, name string, size int32) model.Group {
	if name == "" {
		return model.Group{}
	}
	return model.Group{ID: digest(proposer.ID, name), Size: size}
}

// binding returns what an approval of the plan holds for.
func (p *Plan) binding() model.Binding {
	facts := slices.Clone(p.facts)
	for _, f := range p.outcome.Findings {
		// What is said of the schema alone depends on nothing but the schema, which the change names.
		if f.AgainstVersion > 0 && !compat.AboutConsumers(f) {
			facts = append(facts, compat.IDOf(f).String())
		}
	}
	slices.Sort(facts)
	return model.Binding{Facts: digest(facts...), Broken: slices.Sorted(slices.Values(p.affected.broken))}
}

// Is reports whether a proposal's change is the plan's.
func (p *Plan) Is(stored model.Change) bool {
	return effectOf(stored) == effectOf(p.Record) && stored.StartsEpoch == p.Record.StartsEpoch
}

// Outgrows says how the plan would do more than a proposal showed, or returns "" if it would not. It may
// break fewer consumers, since those may get ready while a proposal waits.
func (p *Plan) Outgrows(proposal *model.Proposal) string {
	binding := p.binding()
	if binding.Facts != proposal.Binding.Facts {
		return "what it was shown with has changed"
	}
	for _, declaration := range binding.Broken {
		if _, shown := slices.BinarySearch(proposal.Binding.Broken, declaration); !shown {
			return "it would now break a consumer that it did not show"
		}
	}
	return unshownReplay(proposal, p.affected.all)
}

// proposal returns the open proposal that holds for the plan, or nil. An approved one comes first, and then the newest.
func (p *Plan) proposal() (found *Proposal) {
	for _, open := range OpenProposals(p.stream) {
		// A change that the gate would refuse may be made as the reset that was approved.
		asReset := open.Change.StartsEpoch && !p.outcome.Findings.Allowed() && effectOf(open.Change) == effectOf(p.Record)
		if !p.Is(open.Change) && !asReset || p.Outgrows(open.Proposal) != "" {
			continue
		}
		if found == nil || open.Approved() || !found.Approved() {
			found = open
		}
	}
	return found
}

// unshownReplay says which of a branch's consumers would have to replay, though a proposal does not show
// them. It returns "" if there are none.
func unshownReplay(p *model.Proposal, consumers []string) string {
	if !p.Change.StartsEpoch {
		return ""
	}
	var unshown compat.Roll
	for _, name := range consumers {
		if !slices.Contains(p.Consumers, name) {
			unshown.Add(name)
		}
	}
	if unshown == (compat.Roll{}) {
		return ""
	}
	return "it did not show that " + unshown.String() + " must replay"
}
