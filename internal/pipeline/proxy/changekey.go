package proxy

import (
	"context"
	"fmt"
	"slices"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// isStreamsKey reports whether a key is the one in the stream's schema. Hand-written Avro often has a field
// nullable in the value and not in the key, so that does not count.
func (c *call) isStreamsKey(key upstream.AnyKey) bool {
	if c.stream == nil || key.Record == nil || len(c.stream.Schema.KeyFieldNames) == 0 {
		return false
	}
	return !slices.ContainsFunc(key.Record.Against(c.stream.Schema), func(f schema.Finding) bool { return f.Rule != compat.KeyNullabilityChanged })
}

// contradictsStream reports whether a key is made of the stream's fields, and is not its key.
func (c *call) contradictsStream(key upstream.AnyKey) bool {
	return c.stream != nil && key.Record != nil && len(c.stream.Schema.KeyFieldNames) > 0 && key.Record.IsAmong(c.stream.Schema) && !c.isStreamsKey(key)
}

// checkEpochOf refuses the key of an earlier epoch. It comes from an outdated producer, so it is never proposed.
func (c *call) checkEpochOf(ctx context.Context, key upstream.AnyKey) error {
	if c.stream == nil || key.Record == nil || key.Record.Fits(c.stream.Schema) {
		return nil
	}
	epoch, err := c.gate.epochWith(ctx, c.stream, key.Record)
	if epoch == 0 {
		return err
	}
	why := refusalOf(key.Record.Against(c.stream.Schema))
	why.advice = fmt.Sprintf("This is the key of epoch %d, and %s is in epoch %d: update the producer", epoch, c.topic, c.stream.Epoch)
	return why
}

// changeKey refuses a key that would move rows, unless a reset for it is approved. inUse is the zero value if there is none.
func (c *call) changeKey(ctx context.Context, posted upstream.AnyKey, inUse knownKey) (result, error) {
	why := &refusal{rule: compat.KeyTypeChanged, message: "the key is encoded in another way, or has other metadata, so its new records would part from its old ones"}
	if (posted.Record == nil) != (inUse.Record == nil) && inUse.version != nil {
		why.rule = compat.KeyFieldsChanged
	}
	if c.kind == keyLookUpRoute {
		if err := c.checkEpochOf(ctx, posted); err != nil {
			return result{}, err
		}
		if found, err := c.caller.Find(ctx, c.request); found == nil { // so the upstream says that it has no such schema
			return result{outcome: accepted}, err
		}
		why.advice = "Update the producer, or register this key through the proxy"
		return result{}, why
	}

	latest, err := c.latest(ctx, c.subject)
	if err == nil {
		_, err = c.checkUpstream(ctx, latest)
	}
	if err != nil {
		return result{}, err
	}
	if c.stream == nil {
		why.advice = "The topic has no value and no stream. If it has no records either, delete " + c.subject + " for good; " +
			"otherwise create its stream, and give 'registry topic set --key-id' the id in use"
		return result{}, why
	}
	switch approved, err := c.approvedResetFor(ctx, posted); {
	case err != nil:
		return result{}, err
	case approved != 0 && !c.Observe:
		return result{outcome: unfinished}, c.gate.land(ctx, approved)
	}
	if err := c.checkEpochOf(ctx, posted); err != nil {
		return result{}, err
	}
	return result{outcome: unfinished}, c.proposeKey(ctx, posted, inUse, why)
}

// proposeKey proposes the reset for a key. why is the refusal to give if the gate finds no cause of its own.
func (c *call) proposeKey(ctx context.Context, posted upstream.AnyKey, inUse knownKey, why *refusal) error {
	candidate := c.stream.Schema
	wasInSchema := c.isStreamsKey(inUse.AnyKey) || inUse.Record != nil && inUse.Record.Fits(candidate) // as a key of bytes does a stream with no key
	if posted.Record != nil && (wasInSchema || c.contradictsStream(posted)) {
		candidate = posted.Record.In(candidate)
	}
	verdict, err := c.gate.check(ctx, c.stream, candidate)
	if err != nil {
		return err
	}
	if findings := wire.FromFindings(verdict.GetFindings()); findings.Has(schema.Gated) {
		why = refusalOf(findings)
	}
	return c.proposeEpoch(ctx, candidate, posted.Digest, why)
}

// approvedResetFor returns a proposal of someone else's that gives the stream this key, or 0. CI's has the
// rest of its migration too, and so is not the change that the proxy would propose.
func (c *call) approvedResetFor(ctx context.Context, posted upstream.AnyKey) (int64, error) {
	if posted.Record == nil || c.isStreamsKey(posted) {
		return 0, nil
	}
	resets, err := c.gate.awaitedResets(ctx, c.stream)
	for _, p := range resets {
		if p.GetState() != pb.ProposalState_PROPOSAL_STATE_APPROVED || isByProxy(p) {
			continue
		}
		reply, err := c.gate.client.API().GetProposal(ctx, &pb.GetProposalRequest{Id: p.GetId()})
		if err != nil {
			return 0, err
		}
		if proposed, _ := schema.FromProto(reply.GetSchema()); proposed != nil && len(proposed.KeyFieldNames) > 0 && posted.Record.Fits(proposed) {
			return p.GetId(), nil
		}
	}
	return 0, err
}
