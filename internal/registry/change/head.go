package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// A newHead is the part of a plan that all changes which move a branch's head have in common.
type newHead struct {
	kind  model.ChangeKind
	event model.EventKind
	// branch has its settings to come, and its present head, which is nil if the name is new.
	branch model.Branch
	schema *model.Schema
	// source is the text or message that the caller sent, if the schema came from one. from is the
	// version that it is copied or merged from, if any.
	source *schema.Source
	from   *model.Version
	// verdict has what the rules find, apart from consumers.
	verdict      Verdict
	message      string
	allowRemoval bool
	// awaitedKey, unless empty, says that producers get another key, whatever the schema shows.
	awaitedKey string
	// These go into the plan as they are.
	asked       Exceptions
	forcesEpoch bool
	isException bool
	epochCall   string
}

func (h newHead) plan(ctx context.Context, s *state.Stream) (*Plan, error) {
	// A stored schema may be copied whatever its metadata holds.
	if err := checkEvolution(h.source); err != nil {
		return nil, err
	}
	h.verdict.RequiredApprovals = h.branch.RequiredApprovals
	placing := &placing{after: &h.branch.GivenPlace}
	isLive := h.branch.Head != nil && !h.branch.Deleted() && h.kind != createBranchKind
	if isLive {
		placing.before = s.Branches.Get(h.branch.Name).Place()
	}
	if h.awaitedKey != "" || compat.ChangesKey(h.verdict.Findings) { // either of which starts an epoch
		placing.splitsKeys = isLive && (h.awaitedKey != "" || placing.before.KeyID != 0)
		h.branch.GivenPlace.KeyID, h.branch.GivenPlace.AwaitedKey = 0, h.awaitedKey
	}
	p := &Plan{
		Record: model.Change{
			Kind: h.kind, Branch: h.branch.Name, Schema: h.schema.Fingerprint, Copied: h.source == nil,
			StartsEpoch: h.forcesEpoch || h.verdict.Findings.Has(schema.Gated), AllowRemoval: h.allowRemoval, Message: h.message,
			Place: compat.Place{AwaitedKey: h.awaitedKey},
		},
		Schema:  h.schema,
		outcome: Outcome{Verdict: h.verdict, Created: true},
		event:   h.event, branch: h.branch.Name, note: model.Note{Message: h.message, Reason: h.asked.Reason},
		asked: h.asked, forcesEpoch: h.forcesEpoch, isException: h.isException, source: h.source, epochCall: h.epochCall, placing: placing,
	}
	if h.branch.Head != nil {
		p.Record.Head = h.branch.Head.Number
	}
	if h.from != nil {
		p.Record.SourceBranch, p.Record.SourceVersion = h.from.Branch, h.from.Number
		p.note.SourceBranch, p.note.SourceVersion = h.from.Branch, h.from.Number
	}
	p.write = func(m *store.Mutation, granted grant, o *Outcome) {
		noteGrant(&m.Event, granted, o.Findings, p.affected)
		o.Version = addVersion(m, h.branch, h.schema, granted)
	}
	return p, p.judgeConsumers(ctx, s)
}

// noteGrant records in an event what its version was let through with.
func noteGrant(e *model.Event, granted grant, findings schema.Findings, consumers affected) {
	e.Acknowledged = findings.Rules(schema.Gated)
	for _, id := range granted.waived {
		e.Waived = append(e.Waived, id.String())
	}
	if !granted.startsEpoch {
		e.Consumers = consumers.brokenNames
	} else if e.Kind == model.VersionRegistered { // it lands a proposal that starts an epoch
		e.Kind = model.BranchReset
	}
}

// addVersion gives a branch its next version.
func addVersion(m *store.Mutation, branch model.Branch, body *model.Schema, granted grant) state.Version {
	m.Schema = body
	// A new stream or branch has no time yet.
	m.Stream.CreateTime = cmp.Or(m.Stream.CreateTime, m.Event.Time)
	branch.CreateTime = cmp.Or(branch.CreateTime, m.Event.Time)
	if len(granted.waived) > 0 || m.Event.Kind == model.BranchReverted || fieldmeta.MayBeIn(body.Canonical) {
		m.Stream.Require(model.EvolutionLevel)
	}

	version := &model.Version{Number: 1, Fingerprint: body.Fingerprint, StartsEpoch: granted.startsEpoch}
	if head := branch.Head; head != nil {
		version.Number = head.Number + 1
		version.Epoch = head.Epoch
		version.KeySchemaID = head.KeySchemaID
	}
	if granted.startsEpoch {
		version.Epoch++
		version.KeySchemaID = 0 // the store fills it in, if there is a key
		branch.EpochStart = version.Number
		branch.Waivers = nil
	}
	if version.KeySchemaID == 0 { // as it also is after a head that is not stored yet
		if key := body.Parsed.KeySchema(); key != nil {
			m.KeySchema = model.NewSchema(key)
		}
	}
	branch.Waivers = slices.Clip(branch.Waivers) // the committed branch shares them
	for _, id := range granted.waived {
		branch.Waivers = append(branch.Waivers, compat.Waiver{FindingID: id, Version: version.Number})
	}
	m.Event.Attach(version)
	branch.FirstVersion = cmp.Or(branch.FirstVersion, version.Number)
	branch.Head = version
	if granted.startsEpoch {
		m.Event.Place = branch.Place()
	}
	return state.Version{Version: version, Schema: body, On: m.PutBranch(branch)}
}

// expectHead fails unless expected is 0 or the number of the head.
func expectHead(head model.Ref, expected int32) error {
	if expected == 0 || expected == head.Number {
		return nil
	}
	return fault.New(fault.Outdated, "HEAD_MOVED", "the head of %s@%s is version %d, not %d; look at what has changed, and try again",
		head.Stream, head.Branch, head.Number, expected)
}

// repeatTheCall is the [Plan.epochCall] of a change that takes acknowledgements itself.
const repeatTheCall = "repeat the call"

// withEpoch adds to a summary whether the change starts an epoch.
func withEpoch(summary string, stored model.Change) string {
	if stored.StartsEpoch {
		return summary + ", starting a new epoch"
	}
	return summary
}

// sourceOf names the version that a change copies or merges.
func sourceOf(stored model.Change) string {
	return fmt.Sprintf("%s:%d", stored.SourceBranch, stored.SourceVersion)
}
