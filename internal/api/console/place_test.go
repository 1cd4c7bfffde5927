package console_test

import (
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestAPlaceAndAProducersNoteAreShown(t *testing.T) {
	o, ctx := newOffice(t, dbtest.SQLite(t)), t.Context()
	must.Get(o.API().SetPlace(ctx, &pb.SetPlaceRequest{Stream: "orders", Place: &pb.Place{Partitions: 6, KeyId: 7}}))(t)
	o.sees("/ui/streams/orders", `Place topic orders, partitions 6, key id 7 .* master filled in partitions 6, key id 7 ann`)

	id, page := o.propose("id:date key(id)")
	must.Get(o.API().NoteProducer(ctx, &pb.NoteProducerRequest{Stream: "orders", Message: "it drops <b>records</b>", ProposalId: id}))(t)
	o.sees(page, `Producer it drops <b>records</b> Proposer`)
}
