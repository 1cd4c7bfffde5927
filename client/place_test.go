package client_test

import (
	"errors"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/schema"
)

func TestAPlaceIsSetFoundAndMoved(t *testing.T) {
	c, ctx := connect(t, servertest.Start(t, dbtest.SQLite(t)).GRPCAddr), t.Context()
	head := must.Get(c.Register(ctx, orders, schematest.Of("id:long key(id)"), create))(t).Version.Ref
	place := client.Place{Topic: "shop.orders", Partitions: 6, Partitioner: pb.Partitioner_PARTITIONER_CRC32, KeyID: 7}
	if _, err := c.FindTopic(ctx, place.Topic); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("missing: %v", err)
	}
	must.Get(c.SetPlace(ctx, orders, place, client.SetPlaceOptions{}))(t)
	found := must.Get(c.FindTopic(ctx, place.Topic))(t)
	if got := must.Get(c.Place(ctx, found))(t); found.String() != "orders@master" || got != place {
		t.Errorf("%s has %+v", found, got)
	}

	_, err := c.SetPlace(ctx, head, client.Place{KeyID: 8}, client.SetPlaceOptions{})
	refused, ok := errors.AsType[*client.RefusedError](err)
	if !ok {
		t.Fatalf("gated: %v", err)
	}
	place.KeyID = 8
	options := client.SetPlaceOptions{Acknowledge: refused.Findings.Rules(schema.Gated), Reason: "x"}
	if got := must.Get(c.SetPlace(ctx, head, client.Place{KeyID: 8}, options))(t); got != place {
		t.Errorf("moved to %+v", got)
	}
	if _, err := c.API().SetPlace(ctx, &pb.SetPlaceRequest{Stream: "orders", Place: &pb.Place{KeyId: 8}, ExpectedEpoch: 1}); !errors.Is(err, client.ErrOutdated) {
		t.Errorf("in an earlier epoch: %v", err)
	}
}
