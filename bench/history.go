package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/schema"
)

// The contrasts in this file are about streams with a long history.

const (
	historyWidth              = 200
	fewVersions, manyVersions = 10, 2000
)

// A history is a stream with some versions.
type history struct {
	*system
	stream   string
	versions int32
	// breaking is a schema that breaks the first version alone.
	breaking *pb.StreamSchema
}

func (s *system) newHistory(ctx context.Context, versions int) (*history, error) {
	h := &history{system: s, stream: fmt.Sprint("history", s.serial.Add(1)), versions: int32(versions)}
	first := s.next(h.stream, historyWidth)
	h.breaking = first.with(schema.Boolean).Proto()
	if err := s.register(ctx, first); err != nil {
		return nil, err
	}
	return h, prepare(ctx, versions-1, func(ctx context.Context, _ int) error { return s.register(ctx, s.next(h.stream, historyWidth)) })
}

var lengths = []struct {
	name     string
	versions int
}{{"after 10 versions", fewVersions}, {"after 2,000", manyVersions}}

func afterManyVersions(callOn func(*history) func(context.Context) error) func(context.Context, *lab) ([]variant, error) {
	return func(ctx context.Context, l *lab) (variants []variant, _ error) {
		for _, length := range lengths {
			h, err := l.systems[ours].newHistory(ctx, length.versions)
			if err != nil {
				return nil, err
			}
			variants = append(variants, variant{name: length.name, on: h.system, load: oneClient(callOn(h))})
		}
		return variants, nil
	}
}

// firstRefusal times one call a round, on a replica that has just started and so has no summary.
func firstRefusal(ctx context.Context, l *lab) (variants []variant, _ error) {
	for _, length := range lengths {
		h, err := l.systems[ours].newHistory(ctx, length.versions)
		if err != nil {
			return nil, err
		}
		database := h.database
		h.system = new(system)
		restart := func(round context.Context, _ int) error {
			err := l.startRegistry(round, h.system, database, "")
			context.AfterFunc(round, h.process.stop)
			return err
		}
		refusal := oneClient(refusals(h))
		refusal.calls = 1
		variants = append(variants, variant{name: length.name, on: h.system, load: refusal, during: restart})
	}
	return variants, nil
}

func refusals(h *history) func(context.Context) error {
	request := &pb.RegisterSchemaRequest{Stream: h.stream, Body: &pb.RegisterSchemaRequest_Schema{Schema: h.breaking}, AllowRemoval: true}
	return func(ctx context.Context) error {
		_, err := h.api.RegisterSchema(ctx, request)
		if status.Code(err) == codes.FailedPrecondition {
			return nil
		}
		return errors.Join(errors.New("the change was not refused"), err)
	}
}

func (h *history) reset(ctx context.Context, dryRun bool) error {
	_, err := h.api.ResetBranch(ctx, &pb.ResetBranchRequest{
		Stream: h.stream, Body: &pb.ResetBranchRequest_Schema{Schema: h.breaking}, ExpectedVersion: h.versions, Reason: "to time it", ValidateOnly: dryRun,
	})
	return err
}

// dryResets leave the history there for the next.
func dryResets(h *history) func(context.Context) error {
	return func(ctx context.Context) error { return h.reset(ctx, true) }
}

func changesOfMode(h *history) func(context.Context) error {
	now, next := compat.BackwardTransitive, compat.FullTransitive
	return func(ctx context.Context) error {
		now, next = next, now
		return h.setMode(ctx, h.stream, now)
	}
}

func writeAmongRefusals(ctx context.Context, l *lab) ([]variant, error) {
	h, err := l.systems[ours].newHistory(ctx, manyVersions)
	if err != nil {
		return nil, err
	}
	refuse := func(ctx context.Context, _ int) error {
		for range 8 {
			go func() {
				for call := refusals(h); ctx.Err() == nil; {
					warnOf(ctx, call(ctx))
				}
			}()
		}
		return nil
	}
	writes := h.writesTo(h.stream, historyWidth)
	return []variant{{name: "alone", on: h.system, load: writes}, {name: "8 clients refused", on: h.system, load: writes, during: refuse}}, nil
}

// resetAmongBranches times one reset a round, each of a new history.
func resetAmongBranches(ctx context.Context, l *lab) ([]variant, error) {
	const interval = time.Second / 4
	s := l.systems[ours]
	other := new(system)
	if err := l.startRegistry(ctx, other, s.database, ""); err != nil {
		return nil, err
	}
	side := func(name string, makesBranches bool) variant {
		var h *history
		during := func(ctx context.Context, round int) (err error) {
			if h, err = s.newHistory(ctx, manyVersions); err != nil {
				return err
			}
			if makesBranches {
				go other.makeBranches(ctx, h.stream, interval)
			}
			time.Sleep(2*interval + interval*time.Duration(round)/time.Duration(l.rounds)) // so that the rounds cover an interval
			return nil
		}
		reset := func(ctx context.Context, _, _ int) error { return h.reset(ctx, false) }
		return variant{name: name, on: s, helper: other.process, during: during, load: load{clients: 1, calls: 1, call: reset}}
	}
	return []variant{side("alone", false), side("4 a second on another replica", true)}, nil
}

func (s *system) makeBranches(ctx context.Context, stream string, interval time.Duration) {
	for n := 0; ctx.Err() == nil; n++ {
		_, err := s.api.CreateBranch(ctx, &pb.CreateBranchRequest{Stream: stream, Branch: fmt.Sprint("b", n)})
		warnOf(ctx, err)
		time.Sleep(interval)
	}
}

// warnOf reports the failure of a call beside a round, unless the round is over.
func warnOf(round context.Context, err error) {
	if err != nil && round.Err() == nil {
		fmt.Fprintln(os.Stderr, "bench: a call beside the load failed:", err)
	}
}
