package rekey

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// A reset is the change that takes the stream to its new topic.
type reset struct {
	// proposal is nil if the caller resets the branch directly, with the head's schema.
	proposal *pb.Proposal
	schema   *schema.Schema
	// hasStoppedProducer is set if the proxy has refused a producer this key. awaitedKey is its digest of that key, if it has given one.
	hasStoppedProducer bool
	awaitedKey         string
}

// chooseReset finds the proposal that is meant. The proxy and CI may each have one for the same key, and CI's
// has the rest of its migration too.
func (r *run) chooseReset(ctx context.Context) error {
	const most = 1000
	reply, err := r.Gate.API().ListProposals(ctx, &pb.ListProposalsRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch, PageSize: most})
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(reply.GetProposals(), func(p *pb.Proposal) bool {
		return !p.GetStartsEpoch() || p.GetKind() == pb.ProposalKind_PROPOSAL_KIND_SET_PLACE
	})
	chosen := slices.DeleteFunc(slices.Clone(waiting), func(p *pb.Proposal) bool { return !r.isMeantForMove(p) })
	chosen = keepAny(chosen, isApproved)
	chosen = keepAny(chosen, func(p *pb.Proposal) bool { return p.GetAwaitedKey() == "" })
	if r.Proposal != 0 {
		chosen = slices.DeleteFunc(slices.Clone(waiting), func(p *pb.Proposal) bool { return p.GetId() != r.Proposal })
	}
	switch {
	case len(chosen) == 0 && r.Proposal != 0:
		return RefusedError{fmt.Errorf("%s has no open proposal %d that gives it a new schema or resets it", r.Branch, r.Proposal)}
	case len(chosen) == 0:
		r.reset.schema = r.head.Schema
		return nil
	case len(chosen) > 1:
		return RefusedError{fmt.Errorf("%s has several proposals that start an epoch; choose one with --proposal", r.Branch)}
	}
	r.reset.proposal, r.result.Proposal = chosen[0], chosen[0].GetId()
	if r.reset.schema, err = r.schemaOf(ctx, chosen[0]); err != nil {
		return err
	}
	return r.findProducer(ctx, waiting)
}

// isMeantForMove reports whether a proposal changes the key, or is a plain reset. Any other is landed only if it is named.
func (r *run) isMeantForMove(p *pb.Proposal) bool {
	isOfKey := func(f *pb.Finding) bool { return f.GetAgainstVersion() > 0 && strings.HasPrefix(f.GetRule(), "KEY_") }
	return p.GetFingerprint() == r.head.Schema.Fingerprint().String() || slices.ContainsFunc(p.GetFindings(), isOfKey) || p.GetAwaitedKey() != ""
}

func isApproved(p *pb.Proposal) bool { return p.GetState() == pb.ProposalState_PROPOSAL_STATE_APPROVED }

// keepAny returns the proposals that are preferred, or all if none is.
func keepAny(proposals []*pb.Proposal, isPreferred func(*pb.Proposal) bool) []*pb.Proposal {
	if !slices.ContainsFunc(proposals, isPreferred) {
		return proposals
	}
	return slices.DeleteFunc(proposals, func(p *pb.Proposal) bool { return !isPreferred(p) })
}

func (r *run) schemaOf(ctx context.Context, p *pb.Proposal) (*schema.Schema, error) {
	reply, err := r.Gate.API().GetProposal(ctx, &pb.GetProposalRequest{Id: p.GetId()})
	if err != nil {
		return nil, err
	}
	proposed, findings := schema.FromProto(reply.GetSchema())
	if proposed == nil {
		return nil, &schema.InvalidError{Findings: findings}
	}
	return proposed, nil
}

// findProducer looks for the proxy's word that a producer has the new key, on any proposal that has that key.
func (r *run) findProducer(ctx context.Context, waiting []*pb.Proposal) error {
	if r.reset.awaitedKey = r.reset.proposal.GetAwaitedKey(); r.reset.awaitedKey != "" {
		r.reset.hasStoppedProducer = true
		return nil
	}
	for _, p := range waiting {
		if p.GetAwaitedKey() == "" && p.GetProducerNote() == "" {
			continue
		}
		proposed, err := r.schemaOf(ctx, p)
		if err != nil {
			return err
		}
		r.reset.hasStoppedProducer = r.reset.hasStoppedProducer || slices.Equal(describeKey(proposed), describeKey(r.reset.schema))
	}
	return nil
}

func describeKey(s *schema.Schema) (described []string) {
	for _, name := range s.KeyFieldNames {
		field, _ := s.Field(name)
		described = append(described, fmt.Sprint(name, " ", field.Type))
	}
	return described
}

// checkReset finds what the registry already knows against a copy.
func (r *run) checkReset(ctx context.Context) error {
	if r.Snapshot {
		return nil
	}
	if r.place.IsFilling {
		r.obstacle("%s was never filled", r.place.Topic)
	}
	for _, field := range r.reset.schema.Fields {
		earlier, _ := r.head.Schema.Field(field.Name)
		before, wasPulled := fieldmeta.ColumnOf(earlier.Metadata)
		if after, isPulled := fieldmeta.ColumnOf(field.Metadata); wasPulled && isPulled && (before.Number != after.Number || !before.KeepsValuesIn(after)) {
			r.obstacle("the migration gives %s other values, and sends no record for that", field.Name)
		}
	}
	if slices.ContainsFunc(r.reset.proposal.GetFindings(), func(f *pb.Finding) bool { return f.GetRule() == compat.RecordFormatChanged }) {
		r.obstacle("the records change their format")
	}

	first, err := r.Gate.API().ListVersions(ctx, &pb.ListVersionsRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch, Epoch: r.head.Epoch, PageSize: 1})
	if err != nil {
		return err
	}
	var since *timestamppb.Timestamp
	for _, version := range first.GetVersions() {
		since = version.GetCreateTime()
	}
	dropped, err := r.Gate.API().ListEvents(ctx, &pb.ListEventsRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch, Since: since, Rule: compat.RecordsDropped, PageSize: 1})
	if len(dropped.GetEvents()) > 0 || r.reset.hasStoppedProducer && strings.EqualFold(r.settings["errors.tolerance"], "all") {
		r.obstacle("a producer has dropped the records that the proxy refused")
	}
	return err
}
