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

// isStreamsKey reports whether a key is the one in the stream's schema.
func (c *call) isStreamsKey(key upstream.AnyKey) bool {
	return c.stream != nil && key.Record != nil && len(c.stream.Schema.KeyFieldNames) > 0 && key.Record.IsKeyOf(c.stream.Schema)
}

// contradictsStream reports whether a key is made of the stream's fields, and is not its key.
func (c *call) contradictsStream(key upstream.AnyKey) bool {
	return c.stream != nil && key.Record != nil && len(c.stream.Schema.KeyFieldNames) > 0 && key.Record.IsAmong(c.stream.Schema) && !c.isStreamsKey(key)
}

// checkEpochOf refuses the key of an earlier epoch. That is never proposed, since nobody has asked to go back.
func (c *call) checkEpochOf(ctx context.Context, key upstream.AnyKey) error {
	if c.stream == nil || key.Record == nil || key.Record.Fits(c.stream.Schema) {
		return nil
	}
	epoch, err := c.gate.epochWith(ctx, c.stream, key.Record)
	if epoch == 0 {
		return err
	}
	why := refusalOf(key.Record.Against(c.stream.Schema))
	why.advice = fmt.Sprintf("This is the key of epoch %d, and %s is in epoch %d: update the producer. %s",
		epoch, c.topic, c.stream.Epoch, c.wayPast("If it is a connector that is sending older records again"))
	return why
}

// changeKey refuses a key that would move rows, and sees that it has a proposal. inUse is the zero value if there is none.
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
	switch waiting, err := c.resetFor(ctx, posted); {
	case err != nil:
		return result{}, err
	case waiting != nil:
		return result{}, c.refuseUntilRekeyed(ctx, posted, waiting)
	}
	if err := c.checkEpochOf(ctx, posted); err != nil {
		return result{}, err
	}
	return result{}, c.proposeKey(ctx, posted, inUse, why)
}

// refuseUntilRekeyed refuses a key that someone else has proposed. Its note tells a rekey that the producer has got that far.
func (c *call) refuseUntilRekeyed(ctx context.Context, posted upstream.AnyKey, waiting *pb.Proposal) error {
	why := refusalOf(posted.Record.Against(c.stream.Schema))
	why.advice, why.proposal = c.adviceOnChange(waiting, true), waiting.GetId()
	if !c.Observe && waiting.GetProducerNote() == "" {
		if err := c.note(ctx, fmt.Sprintf("A producer has stopped at the key of proposal %d", waiting.GetId()), nil, waiting.GetId()); err != nil {
			return err
		}
	}
	return why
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

// resetFor returns a proposal of someone else's that gives the stream this key, or nil. CI's has the rest of
// its migration too, and so is not the change that the proxy would propose. An approved one comes first.
func (c *call) resetFor(ctx context.Context, posted upstream.AnyKey) (found *pb.Proposal, err error) {
	if posted.Record == nil || c.isStreamsKey(posted) || posted.Record.Fits(c.stream.Schema) {
		return nil, nil
	}
	resets, err := c.gate.awaitedResets(ctx, c.stream)
	for _, p := range slices.DeleteFunc(resets, isByProxy) {
		reply, err := c.gate.client.API().GetProposal(ctx, &pb.GetProposalRequest{Id: p.GetId()})
		if err != nil {
			return nil, err
		}
		proposed, _ := schema.FromProto(reply.GetSchema())
		hasKey := proposed != nil && len(proposed.KeyFieldNames) > 0 && posted.Record.Fits(proposed)
		if hasKey && (found == nil || p.GetState() == pb.ProposalState_PROPOSAL_STATE_APPROVED) {
			found = p
		}
	}
	return found, err
}
