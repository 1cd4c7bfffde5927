package client

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// Place says where an epoch's records are in Kafka, and what decides their partitions. A member that
// is zero is not known.
type Place struct {
	// Topic is empty while a snapshot fills a new one.
	Topic       string
	Partitions  int32
	Partitioner pb.Partitioner
	// KeyID is the id that the key's schema has in the registry behind the proxy.
	KeyID int32
}

func placeOf(branch *pb.Branch) Place {
	p := branch.GetPlace()
	return Place{Topic: p.GetTopic(), Partitions: p.GetPartitions(), Partitioner: p.GetPartitioner(), KeyID: p.GetKeyId()}
}

// Place returns the place of a branch's current epoch.
func (c *Client) Place(ctx context.Context, branch Ref) (Place, error) {
	reply, err := c.api.GetBranch(ctx, &pb.GetBranchRequest{Stream: branch.Stream, Branch: branch.Branch})
	return placeOf(reply.GetBranch()), err
}

// FindTopic returns the branch that has a topic. The ref has no number, and so names the head.
func (c *Client) FindTopic(ctx context.Context, topic string) (Ref, error) {
	reply, err := c.api.FindTopic(ctx, &pb.FindTopicRequest{Topic: topic})
	return Ref{Stream: reply.GetBranch().GetStream(), Branch: reply.GetBranch().GetName()}, err
}

// SetPlaceOptions are the choices of [Client.SetPlace].
type SetPlaceOptions struct {
	// Acknowledge lists exactly the GATED rules that fire, and starts a new epoch. It needs a Reason,
	// and the head's number in the ref.
	Acknowledge []string
	Reason      string
}

// SetPlace gives a branch's place each member that is not zero, and returns the whole place. To change
// a member that is known is gated. If the ref has a number, that must be the head now.
func (c *Client) SetPlace(ctx context.Context, branch Ref, p Place, options SetPlaceOptions) (Place, error) {
	reply, err := c.api.SetPlace(ctx, &pb.SetPlaceRequest{
		Stream: branch.Stream, Branch: branch.Branch, ExpectedVersion: branch.Number, Acknowledge: options.Acknowledge, Reason: options.Reason,
		Place: &pb.Place{Topic: p.Topic, Partitions: p.Partitions, Partitioner: p.Partitioner, KeyId: p.KeyID},
	})
	return placeOf(reply.GetBranch()), err
}
