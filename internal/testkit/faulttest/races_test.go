package faulttest

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// A race is between two writes, either of which rules out the other.
type race struct {
	name string
	// prepare sets up a stream.
	prepare func(*track, context.Context, pb.RegistryServiceClient) error
	sides   [2]side
}

// A side is one of the writes of a race.
type side struct {
	write func(*track, context.Context, pb.RegistryServiceClient) error
	// refusal is what it gets if it loses.
	refusal codes.Code
}

var (
	declaring           = side{(*track).declare, codes.InvalidArgument}
	dropping            = side{(*track).drop, codes.FailedPrecondition}
	registering         = side{(*track).register, codes.FailedPrecondition}
	landing             = side{(*track).land, codes.FailedPrecondition}
	approvingAndLanding = side{(*track).approveAndLand, codes.FailedPrecondition}
)

var races = []race{
	{"declare against drop", (*track).create, [2]side{declaring, dropping}},
	{"approve against register", (*track).propose, [2]side{approvingAndLanding, registering}},
	{"land against register", (*track).proposeAndApprove, [2]side{landing, registering}},
	{"land against land", (*track).proposeAndApprove, [2]side{landing, landing}},
}

// A track is the stream on which one race is run, once.
type track struct {
	stream   string
	proposal int64
}

// as returns the context for the calls of someone in testdata/tokens.
func as(ctx context.Context, name string) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.Pairs("authorization", "Bearer "+name))
}

func (k *track) registration(notation string) *pb.RegisterSchemaRequest {
	body := &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: schematest.JSON(notation)}
	return &pb.RegisterSchemaRequest{Stream: k.stream, Body: body, AllowMissing: true, AllowRemoval: true}
}

func (k *track) create(ctx context.Context, api pb.RegistryServiceClient) error {
	_, err := api.RegisterSchema(ctx, k.registration("id:long note:string? key(id)"))
	return err
}

func (k *track) declare(ctx context.Context, api pb.RegistryServiceClient) error {
	_, err := api.DeclareConsumer(ctx, &pb.DeclareConsumerRequest{Stream: k.stream, Name: "reader", Fields: []string{"note"}})
	return err
}

func (k *track) drop(ctx context.Context, api pb.RegistryServiceClient) error {
	_, err := api.RegisterSchema(ctx, k.registration("id:long key(id)"))
	return err
}

// register makes an ordinary change. Once the proposal has landed, it would change the key back.
func (k *track) register(ctx context.Context, api pb.RegistryServiceClient) error {
	_, err := api.RegisterSchema(ctx, k.registration("id:long note:string? extra:long? key(id)"))
	return err
}

// propose creates a protected stream, and proposes another key. That needs one more admin.
func (k *track) propose(ctx context.Context, api pb.RegistryServiceClient) error {
	if err := k.create(ctx, api); err != nil {
		return err
	}
	if _, err := api.UpdateBranch(ctx, &pb.UpdateBranchRequest{Stream: k.stream, RequiredApprovals: 2}); err != nil {
		return err
	}
	change := &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: k.registration("id:string note:string? key(id)")}
	reply, err := api.CreateProposal(ctx, &pb.CreateProposalRequest{Reason: "test", Change: change})
	k.proposal = reply.GetProposal().GetId()
	return err
}

func (k *track) approve(ctx context.Context, api pb.RegistryServiceClient) error {
	_, err := api.ReviewProposal(as(ctx, secondAdmin), &pb.ReviewProposalRequest{Id: k.proposal, Decision: pb.ReviewDecision_REVIEW_DECISION_APPROVE})
	return err
}

func (k *track) land(ctx context.Context, api pb.RegistryServiceClient) error {
	_, err := api.LandProposal(ctx, &pb.LandProposalRequest{Id: k.proposal})
	return err
}

func (k *track) proposeAndApprove(ctx context.Context, api pb.RegistryServiceClient) error {
	if err := k.propose(ctx, api); err != nil {
		return err
	}
	return k.approve(ctx, api)
}

func (k *track) approveAndLand(ctx context.Context, api pb.RegistryServiceClient) error {
	if err := k.approve(ctx, api); err != nil {
		return err
	}
	return k.land(ctx, api)
}
