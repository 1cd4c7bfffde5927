package backup_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestPlacesAndProducersNotesAreRestored(t *testing.T) {
	ctx, source := t.Context(), dbtest.SQLite(t)
	server := servertest.Start(t, source)
	place := &pb.Place{Topic: "shop.s", Partitions: 6, Partitioner: pb.Partitioner_PARTITIONER_CRC32, KeyId: 7}
	must.Get(server.CreateStream(ctx, &pb.CreateStreamRequest{Stream: "s", Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"}}))(t)
	must.Get(server.SetPlace(ctx, &pb.SetPlaceRequest{Stream: "s", Place: place}))(t)
	moved := &pb.ResetBranchRequest{Stream: "moved", Reason: "x", ExpectedVersion: 1, Place: &pb.Place{FillingTopic: "v2"}}
	rekey := &pb.CreateProposalRequest_ResetBranch{ResetBranch: &pb.ResetBranchRequest{Stream: "s", AwaitedKey: "digest"}}
	id := must.Get(server.CreateProposal(ctx, &pb.CreateProposalRequest{Reason: "x", Change: rekey}))(t).GetProposal().GetId()
	must.Get(server.NoteProducer(ctx, &pb.NoteProducerRequest{Stream: "s", Message: "it waits", ProposalId: id}))(t)
	must.Get(server.CreateStream(ctx, &pb.CreateStreamRequest{Stream: "moved", Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"}}))(t)
	must.Get(server.ResetBranch(ctx, moved))(t)
	filling := &pb.Place{FillingTopic: "v2", FormerTopics: []string{"moved"}, Next: &pb.NextTopic{Topic: "v3", Run: "a"}}
	must.Get(server.SetPlace(ctx, &pb.SetPlaceRequest{Stream: "moved", Place: &pb.Place{Next: filling.GetNext()}}))(t)

	dbtest.Each(t, func(t *testing.T, location string) {
		must.Do(t, restore(t, location, take(t, source), 0))
		restored := servertest.Start(t, location)
		found := must.Get(restored.FindTopic(ctx, &pb.FindTopicRequest{Topic: "shop.s"}))(t).GetBranch()
		second := must.Get(restored.FindTopic(ctx, &pb.FindTopicRequest{Topic: "v2"}))(t).GetBranch()
		landed := must.Get(restored.LandProposal(ctx, &pb.LandProposalRequest{Id: id, InPlace: true}))(t).GetProposal()
		events := must.Get(restored.ListEvents(ctx, &pb.ListEventsRequest{}))(t).GetEvents()

		awaiting := proto.CloneOf(place)
		awaiting.KeyId, awaiting.AwaitedKey = 0, "digest"
		got := []*pb.Place{found.GetPlace(), events[1].GetPlace(), events[7].GetPlace(), second.GetPlace()}
		if diff := cmp.Diff([]*pb.Place{place, place, awaiting, filling}, got, protocmp.Transform()); diff != "" {
			t.Error(diff)
		}
		if note := landed.GetProducerNote(); note != "it waits" {
			t.Errorf("the producer's note is %q", note)
		}
	})
}
