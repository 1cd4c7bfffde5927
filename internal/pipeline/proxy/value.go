package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// A step is a value that a producer registers, with the one before it.
type step struct {
	value *convert.Value
	// previous is the upstream's latest. It is nil if there is none, or that is no Avro record.
	previous *convert.Value
	// isKnown is set if the upstream has the value already.
	isKnown bool
}

// admitValue judges a value against its stream.
func (c *call) admitValue(ctx context.Context) (result, error) {
	c.warnOfVeto(ctx, c.caller, c.subject)
	value, err := c.readValue(ctx)
	why, isUnreadable := errors.AsType[*upstream.UnreadableError](err)
	switch {
	case err != nil && !isUnreadable:
		return result{}, err
	case value != nil && c.stream != nil && value.Matches(c.stream.Schema) && c.hasUsualForm(value):
		return result{outcome: accepted}, nil
	case c.endTurn == nil:
		return c.takeTurn(ctx)
	}

	latest, err := c.latest(ctx, c.subject)
	if err != nil {
		return result{}, err
	}
	s := step{value: value}
	if s.isKnown, err = c.checkUpstream(ctx, latest); err != nil {
		return result{}, err
	}
	if s.previous, err = c.readIfPossible(ctx, latest); err != nil {
		return result{}, err
	}
	switch {
	case c.stream == nil:
		return c.startStream(ctx, value, latest)
	case !isUnreadable:
		return result{outcome: accepted}, c.admitStep(ctx, s)
	case s.previous == nil:
		return c.ungatedValue(), nil
	}
	return result{}, &refusal{rule: mapping.Unsupported, message: fmt.Sprintf("the stream %s cannot have this schema: %s", c.stream.Ref.Stream, why)}
}

func (c *call) ungatedValue() result {
	if c.posted.IsAvro() {
		return result{outcome: ungated, reason: notARow}
	}
	return result{outcome: ungated, reason: notAvro}
}

// readValue converts the posted value. If an envelope lacks one of the head's CDC fields, either flattening
// adds that field or its column was dropped. The upstream's latest version shows which.
func (c *call) readValue(ctx context.Context) (*convert.Value, error) {
	value, err := c.caller.Value(ctx, c.posted)
	if err != nil || c.stream == nil || !value.MayHaveDropped(c.stream.Schema) {
		return value, err
	}
	latest, err := c.latest(ctx, c.subject)
	if latest == nil {
		return value, err
	}
	return value, c.caller.NoteEarlier(ctx, value, latest.Schema)
}

// readIfPossible returns nil for no version, or one that is no Avro record.
func (c *call) readIfPossible(ctx context.Context, version *upstream.Version) (*convert.Value, error) {
	if version == nil {
		return nil, nil
	}
	value, err := c.caller.Value(ctx, version.Schema)
	if _, ok := errors.AsType[*upstream.UnreadableError](err); ok {
		return nil, nil
	}
	return value, err
}

// admitStep moves the head to a value, unless the head is someone else's to move or a version has the value already.
func (c *call) admitStep(ctx context.Context, s step) error {
	if err := c.checkForm(ctx, s); err != nil || s.value.Matches(c.stream.Schema) {
		return err
	}
	versions, err := c.gate.versions(ctx, c.stream)
	if err != nil {
		return err
	}
	version, err := c.gate.versionWith(ctx, versions, s.value)
	if err != nil {
		return err
	}
	isOfEpoch := version.GetEpoch() == c.stream.Epoch
	if isOfEpoch && version.GetRetracted() {
		return &refusal{
			rule: compat.VersionRetracted, advice: "Update the producer",
			message: fmt.Sprintf("this schema is that of version %d of %s, which was retracted", version.GetNumber(), c.stream.Ref.Stream),
		}
	}

	candidate := s.value.After(c.stream.Schema)
	verdict, err := c.gate.check(ctx, c.stream, candidate)
	if err != nil {
		return err
	}
	findings := wire.FromFindings(verdict.GetFindings())
	if isOfEpoch {
		return c.noteGoingBack(ctx, version.GetNumber(), s.brokenConsumers(findings))
	}
	resets, err := c.gate.awaitedResets(ctx, c.stream)
	if err != nil {
		return err
	}
	isApproved, err := c.gate.isApproved(ctx, verdict.GetProposalId())
	switch {
	case err != nil:
		return err
	case isApproved && c.Observe:
		return &refusal{rule: "APPROVED", message: fmt.Sprintf("proposal %d allows this, and a proxy that observes lands none", verdict.GetProposalId())}
	case isApproved:
		return c.gate.land(ctx, verdict.GetProposalId())
	case c.headStaysPut(s, resets, versions[0].GetOrigin() == pb.EventKind_EVENT_KIND_BRANCH_REVERTED) && !s.harms(c.stream.Schema, findings):
		return c.noteStep(ctx, s, findings)
	case verdict.GetAllowed():
		return c.gate.register(ctx, c.stream, candidate)
	}
	why := refusalOf(findings)
	if version != nil {
		why.advice = "This schema is from an earlier epoch: update the producer. " + c.wayPast("If it is a connector that is sending older records again")
		return why
	}
	isForAKey := func(p *pb.Proposal) bool {
		return isByProxy(p) && p.GetKind() == pb.ProposalKind_PROPOSAL_KIND_RESET_BRANCH
	}
	if i := slices.IndexFunc(resets, isForAKey); i >= 0 && findings.Has(schema.Gated) { // one change needs one proposal
		why.advice, why.proposal = c.adviceOn(resets[i]), resets[i].GetId()
		return why
	}
	return c.proposeVersion(ctx, candidate, why)
}

// hasUsualForm reports whether a value is in an envelope or out of one as the topic's last was, if the proxy knows that.
func (c *call) hasUsualForm(value *convert.Value) bool {
	isEnvelope, isKnown := c.envelopes.Get(c.topic)
	return isKnown && isEnvelope == value.IsEnvelope()
}

// checkForm refuses a value that starts or stops being flattened. Its fields are the same, and yet no consumer
// can read both forms.
func (c *call) checkForm(ctx context.Context, s step) error {
	if s.previous == nil || s.previous.IsEnvelope() == s.value.IsEnvelope() {
		c.envelopes.Add(c.topic, s.value.IsEnvelope())
		return nil
	}
	hasAlwaysHadBoth := s.isKnown && c.stream.Epoch == 1
	if hasAlwaysHadBoth || s.value.HasFormatOf(c.stream.Schema) || c.hasChangedForm {
		return nil
	}
	why := &refusal{rule: compat.RecordFormatChanged, message: "the records go into Debezium's envelope or come out of it, and no consumer can read both"}
	err := c.proposeEpoch(ctx, s.value.After(c.stream.Schema), "", why)
	if c.hasChangedForm = err == nil; c.hasChangedForm {
		c.envelopes.Remove(c.topic)
	}
	return err
}
