package rekey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/source"
)

// startEmpty lands an empty topic as one that is being filled. Producers may then write it, and consumers are not sent to it.
func (r *run) startEmpty(ctx context.Context) error {
	old, like, err := r.describeOld(ctx, r.place.Topic)
	if err != nil {
		return err
	}
	r.result.Partitions, r.result.Partitioner = cmp.Or(r.Partitions, int32(len(old.Partitions))), cmp.Or(r.Partitioner, r.place.Partitioner)
	if r.DryRun {
		r.step("have the source snapshot the table into %s; consumers are sent there once it has", r.To)
		return nil
	}
	_, writer, err := r.makeTopic(ctx, like)
	if err != nil {
		return err
	}
	writer.Close() // which has only fenced earlier runs
	return r.land(ctx, compat.Place{IsFilling: true, TakesAnySchema: r.canEmpty(), Partitions: r.result.Partitions, Partitioner: r.result.Partitioner})
}

// fill asks for the snapshot, and sends consumers to the topic once that equals the table. It leaves to people what it lacks the means for.
func (r *run) fill(ctx context.Context) (isFilled bool, err error) {
	if r.place.TakesAnySchema && !r.canEmpty() {
		r.step("run this again with --connect and --source, as the move began")
		return false, nil
	}
	if !r.canEmpty() {
		r.step("have the source snapshot the table, as by a row in Debezium's table of signals, unless it has")
	}
	if r.Source == nil {
		r.step("run this again with --source, which waits until %s equals the table; or once you know that it does: registry topic set %s --filled", r.To, r.Branch)
		return false, nil
	}
	r.reset = reset{schema: r.head.Schema, awaitedKey: r.place.AwaitedKey}
	table, err := r.findTable(ctx)
	if err != nil {
		return false, err
	}
	if why, err := r.awaitEqual(ctx, table); why != "" || err != nil {
		r.step("run this again when it can end: %s", why)
		return false, err
	}
	if r.place.TakesAnySchema { // so that it asks for its ids again, once the proxy refuses again
		if err := r.Connector.Stop(ctx); err != nil {
			return false, err
		}
	}
	reply, err := r.Gate.API().SetPlace(ctx, &pb.SetPlaceRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch, ExpectedEpoch: r.head.Epoch, Filled: true})
	r.result.Epoch = reply.GetBranch().GetEpoch()
	if r.place.TakesAnySchema {
		_, resumeErr := r.Connector.Resume(context.WithoutCancel(ctx))
		err = errors.Join(err, resumeErr)
	}
	return err == nil, err
}

func (r *run) findTable(ctx context.Context) (*source.Table, error) {
	if r.Table != "" {
		return r.Source.Find(ctx, []string{r.Table, "public." + r.Table})
	}
	var names []string
	for _, topic := range append(r.place.FormerTopics(), r.To) {
		names = append(names, source.TableOf(topic))
	}
	return r.Source.Find(ctx, names)
}

// canEmpty reports whether the run can tell that the topic must be emptied, do that, and have it filled again.
func (r *run) canEmpty() bool { return r.Source != nil && r.signals() != "" }

func (r *run) signals() string { return r.settings["signal.data.collection"] }

// askForSnapshot asks once for each making of the topic, if the connector has a table of signals.
func (r *run) askForSnapshot(ctx context.Context, table *source.Table, into *topic.Topic) error {
	if r.signals() == "" {
		return nil
	}
	signals, err := r.Source.Find(ctx, strings.Split(r.signals(), ","))
	if err == nil {
		err = r.Source.AskForSnapshot(ctx, signals, "rekey-"+into.ID(), table) // which fits the usual 42 characters
	}
	if err != nil {
		return fmt.Errorf("ask for a snapshot through %s: %w", r.signals(), err)
	}
	return nil
}
