package main

import (
	"context"
	"fmt"
	"os"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/dbtest"
)

const (
	clients      = 16
	usualStreams = 1000
	usualWidth   = 30
	greatWidth   = 5000
)

// The systems.
const (
	ours  = "registry"
	large = "registry, 10,000 streams"
	huge  = "registry, 100,000 streams"
	peer  = "peer"
	limit = "limit"
)

// A workload is a row of the table.
type workload struct {
	name string
	// on prepares one round on a system.
	on func(ctx context.Context, s *system, round int) (load, error)
	// bare compares the load with the bare gRPC server.
	bare bool
	// rows, unless it is 0, compares the load with pgbench updating this many rows.
	rows int
	// scales also runs the load on the registries with more streams.
	scales bool
	// peerOnce gives the peer only one round, because it is too slow for more.
	peerOnce bool
	// allOnce gives every system only one round, because a second would start with more data.
	allOnce bool
}

func everyClient(call func(ctx context.Context, s *system, n int) error) func(context.Context, *system, int) (load, error) {
	return func(_ context.Context, s *system, _ int) (load, error) {
		return load{clients: clients, call: func(ctx context.Context, _, n int) error { return call(ctx, s, n) }}, nil
	}
}

// onNewStream prepares a round on a new stream: it registers the given number of versions and sets the
// mode. The timed calls then register further versions.
func onNewStream(name string, width, versions int, mode compat.Mode, timed load) func(context.Context, *system, int) (load, error) {
	return func(ctx context.Context, s *system, round int) (load, error) {
		stream := fmt.Sprint(name, round)
		timed.call = func(ctx context.Context, _, _ int) error { return s.register(ctx, s.next(stream, width)) }
		err := timed.call(ctx, 0, 0)
		if err == nil {
			err = s.setMode(ctx, stream, compat.None)
		}
		for n := 1; err == nil && n < versions; n++ {
			err = timed.call(ctx, 0, 0)
		}
		if err != nil {
			return timed, err
		}
		return timed, s.setMode(ctx, stream, mode)
	}
}

func workloads() []workload {
	return []workload{
		{name: "read a head", bare: true, scales: true, on: everyClient(func(ctx context.Context, s *system, n int) error {
			return s.version(ctx, s.stream(n), 0)
		})},
		{name: "read by number", bare: true, on: everyClient(func(ctx context.Context, s *system, n int) error {
			return s.version(ctx, s.stream(n), 1)
		})},
		{name: "read by id", bare: true, on: everyClient(func(ctx context.Context, s *system, n int) error {
			if s.name == limit {
				return s.version(ctx, "", 1)
			}
			return s.schema(ctx, int32(1+n%s.streams))
		})},
		{name: "check", on: everyClient(func(ctx context.Context, s *system, n int) error {
			return s.check(ctx, s.next(s.stream(n), usualWidth))
		})},
		{name: "register, distinct streams", rows: usualStreams, scales: true, on: everyClient(func(ctx context.Context, s *system, n int) error {
			return s.register(ctx, s.next(s.stream(n), usualWidth))
		})},
		{name: "register, one stream", rows: 1, on: onNewStream("hot", usualWidth, 1, compat.Backward, load{clients: clients})},
		{name: "register after 10 versions", on: onNewStream("young", usualWidth, 10, compat.BackwardTransitive, load{clients: 1, calls: 9})},
		{name: "register after 1,000 versions", peerOnce: true, on: onNewStream("old", usualWidth, 1000, compat.BackwardTransitive, load{clients: 1, calls: 9})},
		{name: "register 5,000 fields", peerOnce: true, on: onNewStream("wide", greatWidth, 1, compat.Backward, load{clients: 1, calls: 9})},
		{name: "register 5,000 fields, 16 clients", allOnce: true, on: func(ctx context.Context, s *system, _ int) (load, error) {
			if s.restart != nil { // so that the peak is this load's, and not the cache that the others filled
				if err := s.restart(ctx); err != nil {
					return load{}, err
				}
			}
			return load{clients: clients, calls: 3 * clients, call: func(ctx context.Context, client, _ int) error {
				return s.register(ctx, s.next(fmt.Sprint("crowd", client), greatWidth))
			}}, nil
		}},
	}
}

func run(ctx context.Context, o options) (err error) {
	l := &lab{options: o, systems: map[string]*system{}}
	if l.cluster, err = dbtest.StartCluster(); err != nil {
		return err
	}
	defer l.close()
	if l.dir, err = os.MkdirTemp("", "registry-bench-"); err != nil {
		return err
	}
	if _, err := l.system(ctx, ours); err != nil {
		return err
	}
	var results []result
	for _, e := range l.experiments() {
		if !o.only.MatchString(e.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, e.name)
		measured, err := e.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		results = append(results, measured...)
	}
	return report(append(l.starts, results...), o.json)
}

// An experiment gives the table's rows for one load.
type experiment struct {
	name    string
	measure func(context.Context) ([]result, error)
}

func (l *lab) experiments() (all []experiment) {
	for _, w := range workloads() {
		all = append(all, experiment{w.name, func(ctx context.Context) ([]result, error) { return l.measure(ctx, w) }})
	}
	for _, c := range contrasts() {
		all = append(all, experiment{c.name, func(ctx context.Context) ([]result, error) { return c.measure(ctx, l) }})
	}
	return append(all, experiment{memoryLoad, l.measureMemory}, experiment{applyLoad, l.measureApply}, experiment{verifyLoad, l.measureVerify}, experiment{rekeyLoad, l.measureRekey})
}

func (l *lab) measure(ctx context.Context, w workload) ([]result, error) {
	order := []string{ours}
	if w.scales && !l.small {
		order = append(order, large, huge)
	}
	if w.bare || w.rows > 0 {
		order = append(order, limit)
	}
	if l.peer != "" {
		order = append(order, peer)
	}
	var rows []row
	for _, name := range order {
		s, err := l.system(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		r := row{system: name, rounds: l.rounds, run: func(ctx context.Context, round int) (result, error) { return l.runRound(ctx, w, s, round) }}
		if w.allOnce || w.peerOnce && name == peer {
			r.rounds = 1
		}
		rows = append(rows, r)
	}
	return takeTurns(ctx, w.name, rows)
}

func (l *lab) runRound(ctx context.Context, w workload, s *system, round int) (result, error) {
	if s.name == limit && w.rows > 0 {
		return l.pgbench(ctx, w.rows)
	}
	timed, err := w.on(ctx, s, round)
	if err != nil {
		return result{}, err
	}
	timed.duration = l.duration
	return timed.run(ctx, s.process)
}
