package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// findTime is how long the gate may take to give a topic's stream, before it counts as down.
const findTime = 5 * time.Second

// errStreamMoved means that another writer changed the stream while a call was being judged.
var errStreamMoved = fmt.Errorf("the stream keeps changing: %w", client.ErrOutdated)

// A gate makes the calls to our registry for one producer's call.
type gate struct {
	client         *client.Client
	log            *slog.Logger
	topic, subject string
}

// A stream is the branch that has a topic, at one moment.
type stream struct {
	*client.Version
	place *pb.Place
}

// find returns the topic's stream, or nil if it has none.
func (g gate) find(ctx context.Context) (*stream, error) {
	ctx, cancel := context.WithTimeout(ctx, findTime)
	defer cancel()
	reply, err := g.client.API().FindTopic(ctx, &pb.FindTopicRequest{Topic: g.topic})
	if failure, ok := errors.AsType[*client.Error](err); ok && failure.Reason == "TOPIC_NOT_FOUND" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	branch := reply.GetBranch()
	head, err := g.client.Version(ctx, client.Ref{Stream: branch.GetStream(), Branch: branch.GetName(), Number: branch.GetHeadVersion()})
	if err != nil {
		return nil, err
	}
	return &stream{head, branch.GetPlace()}, nil
}

// proxyMessage starts the message of each version that the proxy makes.
const proxyMessage = "Registered through the proxy as "

func (g gate) message() string { return proxyMessage + g.subject }

func (s *stream) isByProxy() bool { return strings.HasPrefix(s.Message, proxyMessage) }

// create makes the topic's stream.
func (g gate) create(ctx context.Context, first *schema.Schema) error {
	_, err := g.client.API().CreateStream(ctx, &pb.CreateStreamRequest{
		Stream: g.topic, Body: &pb.CreateStreamRequest_Schema{Schema: wire.Schema(first)}, Message: g.message(),
	})
	return err
}

// recordKey gives the epoch its key's id. Of two that race, one wins, and the other finds that the stream has moved.
func (g gate) recordKey(ctx context.Context, s *stream, id int32) error {
	_, err := g.client.API().SetPlace(ctx, &pb.SetPlaceRequest{Stream: s.Ref.Stream, Branch: s.Ref.Branch, Place: &pb.Place{KeyId: id}, ExpectedEpoch: s.Epoch})
	return movedIfRefused(err)
}

// movedIfRefused is for a write that the gate has just allowed, such as before a consumer was declared.
func movedIfRefused(err error) error {
	if _, ok := errors.AsType[*client.RefusedError](err); ok {
		return errStreamMoved
	}
	return err
}

// check returns the gate's answer to a schema as the head. By the time that a producer lacks a field, its
// source has lost it, so only a declared consumer makes that a cause to refuse.
func (g gate) check(ctx context.Context, s *stream, candidate *schema.Schema) (*pb.CheckSchemaResponse, error) {
	reply, err := g.client.API().CheckSchema(ctx, &pb.CheckSchemaRequest{
		Stream: s.Ref.Stream, Branch: s.Ref.Branch, Body: &pb.CheckSchemaRequest_Schema{Schema: wire.Schema(candidate)}, AllowRemoval: true,
	})
	if err == nil && reply.GetHeadVersion() != s.Ref.Number {
		return nil, errStreamMoved
	}
	return reply, err
}

func (g gate) registration(s *stream, candidate *schema.Schema) *pb.RegisterSchemaRequest {
	return &pb.RegisterSchemaRequest{
		Stream: s.Ref.Stream, Branch: s.Ref.Branch, Body: &pb.RegisterSchemaRequest_Schema{Schema: wire.Schema(candidate)},
		ExpectedVersion: s.Ref.Number, AllowRemoval: true, Message: g.message(),
	}
}

// register makes a change that needs no approval. A producer's client has no place for warnings, so they are logged.
func (g gate) register(ctx context.Context, s *stream, candidate *schema.Schema) error {
	reply, err := g.client.API().RegisterSchema(ctx, g.registration(s, candidate))
	for _, f := range wire.FromFindings(reply.GetFindings()) {
		if f.AgainstVersion > 0 { // the others are about the schema alone, and the same every time
			version := text.Ref(s.Ref.Stream, s.Ref.Branch, reply.GetVersion().GetNumber())
			g.log.WarnContext(ctx, "warning", "rule", f.Rule, "version", version, "detail", text.Shorten(describe(f), longestDetail))
		}
	}
	return movedIfRefused(err)
}

// isApproved reports whether a proposal, which may be 0 for none, can land.
func (g gate) isApproved(ctx context.Context, proposal int64) (bool, error) {
	if proposal == 0 {
		return false, nil
	}
	reply, err := g.client.API().GetProposal(ctx, &pb.GetProposalRequest{Id: proposal})
	return reply.GetProposal().GetState() == pb.ProposalState_PROPOSAL_STATE_APPROVED, err
}

func (g gate) land(ctx context.Context, proposal int64) error {
	_, err := g.client.API().LandProposal(ctx, &pb.LandProposalRequest{Id: proposal})
	if failed, ok := errors.AsType[*client.Error](err); ok && failed.Reason == "GROUP_LANDS_TOGETHER" {
		return &refusal{rule: failed.Reason, message: failed.Error()}
	}
	if status.Code(err) == codes.FailedPrecondition { // another has landed it, or it has gone stale
		return errStreamMoved
	}
	return err
}

// awaitedResets returns the proposals for a new epoch that are open or approved.
func (g gate) awaitedResets(ctx context.Context, s *stream) (resets []*pb.Proposal, err error) {
	const most = 1000
	reply, err := g.client.API().ListProposals(ctx, &pb.ListProposalsRequest{Stream: s.Ref.Stream, Branch: s.Ref.Branch, PageSize: most})
	for _, p := range reply.GetProposals() {
		if p.GetStartsEpoch() {
			resets = append(resets, p)
		}
	}
	return resets, err
}
