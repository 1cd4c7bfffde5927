package change

import (
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// A Plan is all that a change would do to a stream, before the gate has said whether it may.
type Plan struct {
	// Record is the change as a proposal stores it, and Schema is the one that it names, if any. The
	// record has no kind if no proposal can stand for the change.
	Record model.Change
	Schema *model.Schema

	stream *state.Stream
	// outcome has the findings as they are with no exception made, and whatever else is known before the write.
	outcome Outcome
	// event, branch and note start the mutation, and write completes that and the outcome. write is nil if
	// the change leaves the stream as it is.
	event  model.EventKind
	branch string
	note   model.Note
	write  func(m *store.Mutation, granted grant, o *Outcome)

	// asked are the exceptions that the caller has asked for.
	asked Exceptions
	// forcesEpoch is set for a change that starts an epoch even if it has no gated finding.
	forcesEpoch bool
	// isException is set for a change that needs a proposal on a protected branch, whatever its findings.
	isException bool
	// advisory is set if the findings inform the caller, and hold nothing up.
	advisory bool
	// source is the text or message that the caller sent, if the schema came from one.
	source *schema.Source
	// epochCall tells a refused caller how to acknowledge, and oldCopy is set if it should update its schema instead.
	epochCall string
	oldCopy   *oldCopy
	// unproposable says why no proposal can stand for the change, if that is not for want of an effect.
	unproposable error

	// placing is nil unless the change moves a head. destination is the one that the caller has asked for.
	placing     *placing
	destination Destination

	// affected are the consumers that approvers are shown, and facts whatever else must stay as it is
	// for their approvals to hold.
	affected affected
	facts    []string
}

// unchanged returns the plan of a change that has nothing to write.
func unchanged(o Outcome) *Plan { return &Plan{outcome: o} }

// alsoWrite adds a last step to the plan's write.
func (p *Plan) alsoWrite(step func(m *store.Mutation, o *Outcome)) {
	write := p.write
	p.write = func(m *store.Mutation, granted grant, o *Outcome) {
		write(m, granted, o)
		step(m, o)
	}
}

// claim says that the plan gives a live branch a topic, which no other may then have. An empty one is no claim.
func (p *Plan) claim(topic string) {
	if topic != "" {
		p.outcome.Claims = append(p.outcome.Claims, topic)
	}
}

// Verdict is the gate's answer.
type Verdict struct {
	// Against is the head that a schema was checked against. Its number is 0 if there was none.
	Against model.Ref
	// Source is the version that was merged, for a merge.
	Source model.Ref
	// Draft is the merged schema, with the target's side of each conflict, if the merge asked for it.
	Draft    *schema.Schema
	Findings schema.Findings
	// Changes lead from that head to the schema.
	Changes []compat.Change
	// OldVersion, unless 0, is the version of an earlier epoch that has the refused schema.
	OldVersion int32
	// IsBehind is set if the schema is that of an older live version, and the head is left alone for that.
	IsBehind bool
	// Accepted has the indexes of the caller's acceptances that match.
	Accepted []int32
	// Proposal, unless 0, is the one for exactly this change. It is approved if the change is allowed.
	Proposal int64
	// RequiredApprovals is the branch's.
	RequiredApprovals int32

	// warnings are those for the event. What is said of the schema alone would be the same in each, and is left out.
	warnings []string
	// reasons are those of the acceptances that match.
	reasons []string
}

// Remedy says what would let a refused change through.
func (v Verdict) Remedy() compat.Remedy {
	return compat.Refusal{Findings: v.Findings, IsOldCopy: v.OldVersion > 0, IsProposed: v.Proposal != 0, IsProtected: v.RequiredApprovals > 1}.Remedy()
}

// Outcome is a change that has passed the gate. Each kind sets what it is about.
type Outcome struct {
	Verdict
	// After is the stream with the change made, and Changed reports whether that differs.
	After   *state.Stream
	Changed bool
	// Version is the one that has the schema: the new head or, unless Created, one that was there already.
	Version state.Version
	Created bool
	Branch  *model.Branch
	// Reader is the consumer's schema.
	Consumer state.Consumer
	Reader   *schema.Schema
	// Landed is the proposal that the change closes, if any.
	Landed *model.Proposal
	// Claims are the topics that it gives to live branches.
	Claims []string

	mutation *store.Mutation
	// denial is set if the caller was only allowed to ask what would happen.
	denial error
}

// Mutation returns what to commit, which is nil if nothing has changed. It is the only way to the
// mutation, and fails if the caller lacks a role that the change needs.
func (o *Outcome) Mutation() (*store.Mutation, error) {
	if o.Changed && o.denial != nil {
		return nil, o.denial
	}
	return o.mutation, nil
}

// Bytes returns the size of the schemas that the change would store.
func (o *Outcome) Bytes() int {
	if !o.Changed {
		return 0
	}
	return o.mutation.Bytes()
}
