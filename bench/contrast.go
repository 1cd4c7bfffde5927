package main

import (
	"context"
	"time"
)

// A contrast times one kind of call with and without something that should not make it slower.
type contrast struct {
	name    string
	prepare func(context.Context, *lab) ([]variant, error)
}

// A variant is one side of a contrast.
type variant struct {
	name string
	on   *system
	load load
	// during, unless nil, starts what goes on beside a round. That lasts until its context ends.
	during func(ctx context.Context, round int) error
	// helper is a server that only this variant needs, or nil.
	helper *process
}

func contrasts() []contrast {
	return []contrast{
		{"a refusal", afterManyVersions(refusals)},
		{"a replica's first refusal", firstRefusal},
		{"a reset's dry run", afterManyVersions(dryResets)},
		{"a change of mode", afterManyVersions(changesOfMode)},
		{"a write among refusals", writeAmongRefusals},
		{"a reset among new branches", resetAmongBranches},
		{"a write beside watchers", writeBesideWatchers},
		{"a write beside branches", writeBesideBranches},
		{"a check with consumers", checkWithConsumers},
		{"a declaration", declarationAmongProposals},
		{"a check beside closed proposals", checkBesideClosedProposals},
		{"a page by prefix", atBothSizes(pageByPrefix)},
		{"a search with five matches", atBothSizes(searchForFew)},
		{"a known schema", knownSchema},
	}
}

func (c contrast) measure(ctx context.Context, l *lab) ([]result, error) {
	variants, err := c.prepare(ctx, l)
	if err != nil || len(variants) == 0 {
		return nil, err
	}
	var rows []row
	for _, v := range variants {
		defer v.helper.stop()
		v.load.duration = l.duration
		rows = append(rows, row{system: v.name, rounds: l.rounds, run: v.run})
	}
	return takeTurns(ctx, c.name, rows)
}

func (v variant) run(ctx context.Context, round int) (result, error) {
	ctx, stop := context.WithCancel(ctx)
	if v.during != nil {
		defer time.Sleep(time.Second / 2) // for that to wind down before the next variant
	}
	defer stop()
	if v.during != nil {
		if err := v.during(ctx, round); err != nil {
			return result{}, err
		}
	}
	return v.load.run(ctx, v.on.process)
}

// oneClient is the load of a client that makes one call after another.
func oneClient(call func(context.Context) error) load {
	return load{clients: 1, call: func(ctx context.Context, _, _ int) error { return call(ctx) }}
}

func (s *system) writesTo(stream string, width int) load {
	return oneClient(func(ctx context.Context) error { return s.register(ctx, s.next(stream, width)) })
}

// prepare makes some calls that are not timed.
func prepare(ctx context.Context, calls int, call func(ctx context.Context, n int) error) error {
	if calls == 0 { // to a load, that means no limit
		return nil
	}
	_, err := load{clients: clients, calls: calls, call: func(ctx context.Context, _, n int) error { return call(ctx, n) }}.run(ctx, nil)
	return err
}
