package rekey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/source"
	"github.com/streamschema/registry/internal/pipeline/topic/verify"
	"github.com/streamschema/registry/internal/pipeline/worker"
)

// awaitEqual says why the topic does not equal its table, or returns "". Each look goes on for as long as rows keep coming.
func (r *run) awaitEqual(ctx context.Context, table *source.Table) (why string, err error) {
	const pause, mostEmptyings = time.Second, 2
	options := verify.Options{Pipeline: r.Pipeline, Stream: r.head.Schema, Place: compat.Place{Partitions: r.place.Partitions}, Settle: pause}
	options.Table = table.Name
	deadline := time.Now().Add(r.Timeout)
	for emptyings := 0; ; time.Sleep(pause / 4) {
		isLastLook := time.Now().After(deadline)
		filling, err := r.Cluster.Describe(ctx, r.To)
		if err != nil {
			return "", fmt.Errorf("%s: %w", r.To, err)
		}
		if err := r.askForSnapshot(ctx, table, filling); err != nil {
			return "", err
		}
		report := verify.Topic(ctx, r.To, options)
		r.result.Rows = report.Rows
		switch why, err := r.whyUnfilled(ctx, report); {
		case why == "" || err != nil || ctx.Err() != nil:
			return why, cmp.Or(ctx.Err(), err)
		case filling.Written() == 0 && r.Source.IsEmpty(ctx, table):
			return "", nil
		case hasLeftovers(report) && r.canEmpty() && emptyings < mostEmptyings:
			if err := r.empty(ctx, filling); err != nil {
				return "", fmt.Errorf("empty %s of the records from before its snapshot: %w", r.To, err)
			}
			emptyings, deadline = emptyings+1, time.Now().Add(r.Timeout)
		case hasLeftovers(report) && r.canEmpty():
			return why + "; the snapshot's own rows are like that, so the table does not fit the stream: undo its migration, or have that approved and move to another topic", nil
		case hasLeftovers(report):
			return why + "; no snapshot replaces those records, so first stop the producers and delete the topic, which this makes again", nil
		case isLastLook:
			return why, nil
		case r.Connector != nil:
			if state, err := r.Connector.State(ctx); state == worker.Failed || err != nil {
				return "the connector has failed", err
			}
		}
	}
}

func (r *run) whyUnfilled(ctx context.Context, report *verify.Report) (string, error) {
	// An incremental snapshot's rows have no position in the log, and that is no reason to wait.
	if i := slices.IndexFunc(report.Findings, func(f verify.Finding) bool { return f.Rule != verify.OrderBroken }); i >= 0 {
		return report.Findings[i].Message, nil
	}
	if len(report.Gaps) > 0 {
		return report.Gaps[0], nil
	}
	// Older records that are sent again may by themselves add up to the table.
	if isNew, err := r.isNewKey(ctx, report.NewestKey); !isNew || err != nil {
		return "its key, " + report.NewestKey.Describe() + ", is not the stream's", err
	}
	return "", nil
}

// hasLeftovers reports whether a topic has every row, and also records that the connector's log had from before the move.
func hasLeftovers(report *verify.Report) bool {
	if report.Source == nil || report.Source.Missing > 0 || len(report.Gaps) > 0 {
		return false
	}
	isLasting := func(f verify.Finding) bool {
		return slices.Contains([]string{verify.KeySplit, verify.KeyRespelled, verify.RecordInvalid, verify.PlaceDiffers}, f.Rule)
	}
	return report.Source.Extra > 0 || slices.ContainsFunc(report.Findings, isLasting)
}

// empty makes the topic again. Its connector is restarted, and so forgets the ids that it has had there.
func (r *run) empty(ctx context.Context, filling *topic.Topic) error {
	if err := r.Connector.Stop(ctx); err != nil {
		return err
	}
	if r.isSuperseded(ctx) {
		_, err := r.Connector.Resume(ctx)
		return errors.Join(errors.New("the stream has moved on, or the registry gave no answer"), err)
	}
	if err := r.Cluster.Delete(ctx, filling); err != nil {
		return err
	}
	if err := r.remakeTopic(ctx); err != nil {
		return err
	}
	_, err := r.Connector.Resume(ctx)
	return err
}

// ensureTopic makes the topic that is being filled, if a run was killed as it emptied that.
func (r *run) ensureTopic(ctx context.Context) error {
	if _, err := r.Cluster.Describe(ctx, r.To); !errors.Is(err, topic.ErrUnknown) {
		return err
	}
	return r.remakeTopic(ctx)
}

func (r *run) remakeTopic(ctx context.Context) error {
	former := r.place.FormerTopics()
	_, like, err := r.describeOld(ctx, former[len(former)-1])
	if err == nil {
		_, err = r.Cluster.Create(ctx, r.To, r.place.Partitions, like)
	}
	return err
}
