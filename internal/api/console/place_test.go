package console_test

import (
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestAPlaceAndAProducersNoteAreShown(t *testing.T) {
	o, ctx := newOffice(t, dbtest.SQLite(t)), t.Context()
	must.Get(o.API().SetPlace(ctx, &pb.SetPlaceRequest{Stream: "orders", Place: &pb.Place{Partitions: 6, KeyId: 7}}))(t)
	o.sees("/ui/streams/orders/settings", `Place topic orders, partitions 6, key id 7 .* master filled in partitions 6, key id 7 ann`)

	id, page := o.propose("id:date key(id)")
	must.Get(o.API().NoteProducer(ctx, &pb.NoteProducerRequest{Stream: "orders", Message: "it drops <b>records</b>", ProposalId: id}))(t)
	o.sees(page, `Producer it drops <b>records</b> Proposer`)
}

func TestARekeysProgressIsShown(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o, ctx := newOffice(t, database), t.Context()
		const page = "/ui/streams/orders"
		moves := func(name string) {
			must.Get(o.DeclareConsumer(ctx, name, orders, client.DeclareOptions{Refresh: true}))(t)
		}
		moves("billing")
		moves("search")
		must.Get(o.API().ResetBranch(ctx, &pb.ResetBranchRequest{Stream: "orders", ExpectedVersion: 1, Reason: "more partitions", Place: &pb.Place{Topic: "orders.v2"}}))(t)
		o.sees(page, `Place topic orders.v2 .* 0 of 2 consumers moved to epoch 2, in orders.v2. Keep orders until all have. Not yet: billing, search Fields`)
		moves("search")
		o.sees(page, `1 of 2 consumers moved .* Not yet: billing Moved: search`)
		moves("billing")
		o.sees(page, `Every declared consumer has moved to orders.v2, so orders can go`)
		must.Get(o.API().ResetBranch(ctx, &pb.ResetBranchRequest{Stream: "orders", ExpectedVersion: 2, Reason: "a snapshot", Place: &pb.Place{FillingTopic: "orders.v3"}}))(t)
		o.sees(page, `A snapshot is filling orders.v3, so no consumer can move yet`)
	})
}
