package rekey

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/wire"
)

// Two fences keep runs apart. A run first claims the topic in the registry, so no earlier run can land it. It then starts
// the topic's transactions, so no earlier run can write it. Only then does it delete what such a run has left.

func (r *run) checkDestination(ctx context.Context) error {
	_, err := r.leftOver(ctx)
	return err
}

// leftOver returns the topic that an earlier run has made, or nil. It fails if the name is someone else's.
func (r *run) leftOver(ctx context.Context) (*topic.Topic, error) {
	found, err := r.Cluster.Describe(ctx, r.To)
	if errors.Is(err, topic.ErrUnknown) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.To, err)
	}
	// A run that is killed just after making the topic has not recorded its id, nor written to it.
	if next := r.place.Next; next.Topic != r.To || next.TopicID != found.ID() && found.Written() > 0 {
		return nil, RefusedError{fmt.Errorf("the topic %s exists, and no run for %s has made it; choose another name", r.To, r.Branch)}
	}
	return found, nil
}

// makeTopic returns the new topic, which is empty, and its only writer.
func (r *run) makeTopic(ctx context.Context, like topic.Pattern) (_ *topic.Topic, writer *topic.Writer, err error) {
	left, err := r.leftOver(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := r.setClaim(ctx, compat.NextTopic{Topic: r.To, Run: rand.Text()}); err != nil {
		return nil, nil, err
	}
	if writer, err = r.Cluster.NewWriter(ctx, r.To, like); err != nil {
		return nil, nil, err
	}
	made, err := r.replace(ctx, left, like)
	if err != nil {
		writer.Close()
		return nil, nil, err
	}
	return made, writer, nil
}

// replace deletes left, unless that is nil, by the id that it had before the claim.
func (r *run) replace(ctx context.Context, left *topic.Topic, like topic.Pattern) (*topic.Topic, error) {
	if r.isSuperseded(ctx) {
		return nil, RefusedError{fmt.Errorf("another run has claimed the next topic of %s, or the registry gave no answer", r.Branch)}
	}
	if left != nil {
		if err := r.Cluster.Delete(ctx, left); err != nil {
			return nil, fmt.Errorf("delete what an earlier run has left of %s: %w", r.To, err)
		}
	}
	made, err := r.Cluster.Create(ctx, r.To, r.result.Partitions, like)
	if err != nil {
		return nil, err
	}
	return made, r.setClaim(ctx, compat.NextTopic{Topic: r.To, Run: r.claim.Run, TopicID: made.ID()})
}

func (r *run) setClaim(ctx context.Context, claim compat.NextTopic) error {
	r.claim = claim
	_, err := r.Gate.API().SetPlace(ctx, &pb.SetPlaceRequest{
		Stream: r.Branch.Stream, Branch: r.Branch.Branch, ExpectedEpoch: r.head.Epoch, Place: wire.Place(compat.Place{Next: claim}),
	})
	return err
}

// isSuperseded reports whether another run may have claimed or landed a topic since this one began.
func (r *run) isSuperseded(ctx context.Context) bool {
	reply, err := r.Gate.API().GetBranch(context.WithoutCancel(ctx), &pb.GetBranchRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch})
	branch := reply.GetBranch()
	return err != nil || branch.GetEpoch() != r.head.Epoch || branch.GetPlace().GetNext().GetRun() != cmp.Or(r.claim.Run, r.place.Next.Run)
}

// describeOld returns a topic that the new one is to be like.
func (r *run) describeOld(ctx context.Context, name string) (*topic.Topic, topic.Pattern, error) {
	old, err := r.Cluster.Describe(ctx, name)
	if err != nil {
		return nil, topic.Pattern{}, fmt.Errorf("%s: %w", name, err)
	}
	like, err := r.Cluster.PatternOf(ctx, old)
	if err != nil {
		return nil, like, fmt.Errorf("read the settings of %s: %w", name, err)
	}
	return old, like, nil
}
