// Package rekey moves a stream to a new topic, where each row is under its new key. The old topic is only read.
//
// With its producers stopped, it copies the old topic's live rows, reads them back, and only then lands the reset that
// names the new topic. So a run that is killed leaves a topic that nothing uses, and the next run makes that again.
package rekey

import (
	"context"
	"fmt"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic/verify"
	"github.com/streamschema/registry/internal/pipeline/worker"
	"github.com/streamschema/registry/internal/wire"
)

// Options say what to move, and where to.
type Options struct {
	Gate   *client.Client
	Branch client.Ref
	// Proposal, unless 0, is the reset to land. Reason is for one that has no proposal.
	Proposal int64
	Reason   string

	verify.Pipeline
	To string
	// Partitions and Partitioner, unless blank, are the new topic's.
	Partitions  int32
	Partitioner compat.Partitioner

	// Connector, unless nil, is stopped, routed to the new topic and resumed.
	Connector *worker.Connector
	// Snapshot copies nothing, and has the source fill the topic. Source, unless nil, shows when it has.
	Snapshot bool

	DryRun bool
}

// A run is one call's work.
type run struct {
	Options
	result *Result
	// head and place are the branch's, as last read.
	head  *client.Version
	place compat.Place
	reset reset
	// settings are the connector's, if there is one.
	settings map[string]string
	// claim is set once the run has made one. mayHaveLanded is set unless the landing is known not to have happened.
	claim         compat.NextTopic
	mayHaveLanded bool
}

// Run moves a stream, or goes on with an earlier run's move. If the result has obstacles, nothing has changed.
func Run(ctx context.Context, options Options) (*Result, error) {
	r := &run{Options: options, result: &Result{To: options.To}}
	if err := r.readBranch(ctx); err != nil {
		return nil, err
	}
	r.result.Stream = r.Branch.String()
	if err := r.readConnector(ctx); err != nil {
		return nil, err
	}
	move := r.move
	if r.place.Topic == r.To {
		move = r.checkLandedAlready
	}
	if err := move(ctx); err != nil {
		return nil, err
	}
	if len(r.result.Obstacles) > 0 {
		return r.result.as(Refused), nil
	}
	if r.DryRun {
		r.describeRouting()
		r.describeFollowing()
		return r.result.as(Planned), nil
	}
	return r.finish(ctx)
}

func (r *run) readBranch(ctx context.Context) error {
	reply, err := r.Gate.API().GetBranch(ctx, &pb.GetBranchRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch})
	if err != nil {
		return err
	}
	branch := reply.GetBranch()
	r.Branch.Branch, r.place = branch.GetName(), wire.FromPlace(branch.GetPlace())
	if r.place.Topic == "" {
		return RefusedError{fmt.Errorf("%s has no topic; give it its present one with 'registry topic set'", r.Branch)}
	}
	r.head, err = r.Gate.Version(ctx, client.Ref{Stream: r.Branch.Stream, Branch: r.Branch.Branch, Number: branch.GetHeadVersion()})
	return err
}

// move takes the stream to its new topic. It checks all that it can before it stops the connector.
func (r *run) move(ctx context.Context) (err error) {
	r.result.From = r.place.Topic
	for _, check := range []func(context.Context) error{r.chooseReset, r.checkRights, r.checkRegistry, r.checkDestination, r.listConsumers, r.checkReset} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if len(r.result.Obstacles) > 0 {
		return nil
	}
	wasRunning, err := r.stopConnector(ctx)
	if err != nil {
		return err
	}
	if r.Snapshot {
		err = r.startEmpty(ctx)
	} else {
		err = r.copyRows(ctx)
	}
	if err != nil || len(r.result.Obstacles) > 0 {
		return r.giveUp(ctx, wasRunning, err)
	}
	return nil
}

// finish does what follows the landing. Each step does nothing if an earlier run has done it.
func (r *run) finish(ctx context.Context) (*Result, error) {
	if err := r.readBranch(ctx); err != nil {
		return nil, err
	}
	r.result.Epoch, r.claim = r.head.Epoch, compat.NextTopic{}
	if r.place.Topic != r.To {
		return nil, fmt.Errorf("%s has since moved on to %s", r.Branch, r.place.Topic)
	}
	if r.place.IsFilling { // or else the connector would make it, with the brokers' defaults
		if err := r.ensureTopic(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.routeConnector(ctx); err != nil {
		return nil, fmt.Errorf("%s has moved to %s, but the move is not finished, and a connector may be stopped: %w", r.Branch, r.To, err)
	}
	if r.place.IsFilling {
		if isFilled, err := r.fill(ctx); !isFilled {
			return r.result.as(Filling), err
		}
	}
	r.describeFollowing()
	return r.result.as(Moved), nil
}
