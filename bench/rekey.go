package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

const orderFields = "customer:long email:string state:string note:string? quantity:integer price:double key(id) "

// measureRekey times the whole command, as it widens a key and doubles the partitions.
func (l *lab) measureRekey(ctx context.Context) ([]result, error) {
	if err := l.startTopics(ctx); err != nil {
		return nil, err
	}
	broker, registry := l.topics.broker.Addr, l.systems[ours]
	client, err := kgo.NewClient(kgo.SeedBrokers(broker))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	rounds := min(l.rounds, 3)
	return takeTurns(ctx, rekeyLoad, []row{
		{"registry, 10,000,000 keys", rounds, func(ctx context.Context, round int) (result, error) {
			stream := fmt.Sprint("rekeyed", round)
			if err := proposeWiderKey(ctx, registry.api, stream); err != nil {
				return result{}, err
			}
			r, err := l.timeCommand(ctx, manyKeys, "registry", "topic", "rekey", stream, "--to", stream+".v2", "--partitions", fmt.Sprint(2*partitions),
				"--brokers", broker, "--upstream", l.topics.upstream.URL(), "--server", registry.addr)
			_, deleteErr := admin.DeleteTopic(ctx, stream+".v2")
			return r, errors.Join(err, deleteErr)
		}},
		{limit, rounds, func(ctx context.Context, round int) (result, error) {
			copied := fmt.Sprint("copied", round)
			if _, err := admin.CreateTopic(ctx, 2*partitions, 1, nil, copied); err != nil {
				return result{}, err
			}
			r, err := l.timeCommand(ctx, manyKeys, "fetch", broker, topicOf(manyKeys), copied)
			_, deleteErr := admin.DeleteTopic(ctx, copied)
			return r, errors.Join(err, deleteErr)
		}},
	})
}

// proposeWiderKey gives a new stream the large topic, which an earlier round's has left, and an approved proposal.
func proposeWiderKey(ctx context.Context, api pb.RegistryServiceClient, stream string) error {
	register := func(id string) *pb.RegisterSchemaRequest {
		return &pb.RegisterSchemaRequest{Stream: stream, AllowMissing: true, Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: schematest.JSON(orderFields + id)}}
	}
	if _, err := api.RegisterSchema(ctx, register("id:integer")); err != nil {
		return err
	}
	if _, err := api.SetPlace(ctx, &pb.SetPlaceRequest{Stream: stream, Place: &pb.Place{Topic: topicOf(manyKeys), KeyId: 1}}); err != nil {
		return err
	}
	_, err := api.CreateProposal(ctx, &pb.CreateProposalRequest{Reason: "to measure", Change: &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: register("id:long")}})
	return err
}
