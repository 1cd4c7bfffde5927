package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A result is one round of one load on one system. What was not measured is zero.
type result struct {
	Load      string  `json:"load"`
	System    string  `json:"system"`
	PerSecond float64 `json:"perSecond,omitzero"`
	P50       float64 `json:"p50Ms,omitzero"`
	P99       float64 `json:"p99Ms,omitzero"`
	CPU       float64 `json:"serverCpuUsPerCall,omitzero"`
	PeakMB    float64 `json:"peakMB,omitzero"`
	// Failed calls count in no other figure.
	Failed int `json:"failed,omitzero"`
}

// A load is what some clients do. It ends after its number of calls or, if that is 0, its duration.
type load struct {
	clients, calls int
	duration       time.Duration
	call           func(ctx context.Context, client, n int) error
}

func (l load) run(ctx context.Context, server *process) (result, error) {
	var (
		group    sync.WaitGroup
		issued   atomic.Int64
		mu       sync.Mutex
		all      []time.Duration
		failures []error
	)
	server.takePeakMB() // forget any earlier peak
	cpu, began := server.cpu(), time.Now()
	for client := range l.clients {
		group.Go(func() {
			var (
				took   []time.Duration
				failed []error
			)
			for start := time.Now(); ctx.Err() == nil; start = time.Now() {
				n := int(issued.Add(1)) - 1
				if l.calls > 0 && n >= l.calls || l.calls == 0 && start.Sub(began) >= l.duration {
					break
				}
				if err := l.call(ctx, client, n); err != nil {
					failed = append(failed, err)
				} else {
					took = append(took, time.Since(start))
				}
			}
			mu.Lock()
			defer mu.Unlock()
			all = append(all, took...)
			failures = append(failures, failed...)
		})
	}
	group.Wait()
	elapsed := time.Since(began)
	if ctx.Err() != nil {
		return result{}, ctx.Err()
	} else if len(all) == 0 || l.calls > 0 && len(failures) > 0 {
		return result{}, fmt.Errorf("%d calls failed: %w", len(failures), failures[0])
	}
	slices.Sort(all)
	milliseconds := func(percentile int) float64 { return all[len(all)*percentile/100].Seconds() * 1e3 }
	var perCall float64
	if used := server.cpu() - cpu; used >= 100*time.Millisecond { // it is counted in steps of 10 ms
		perCall = used.Seconds() * 1e6 / float64(len(all))
	}
	return result{
		PerSecond: float64(len(all)) / elapsed.Seconds(), P50: milliseconds(50), P99: milliseconds(99),
		CPU: perCall, PeakMB: server.takePeakMB(), Failed: len(failures),
	}, nil
}

// A row is a load on one system, which is measured for some rounds.
type row struct {
	system string
	rounds int
	run    func(ctx context.Context, round int) (result, error)
}

// takeTurns returns the median of each of a load's rows. It runs them in turn, round after round, so that
// noise affects them equally. None may have more rounds than the first.
func takeTurns(ctx context.Context, loadName string, rows []row) (results []result, _ error) {
	measured := make([][]result, len(rows))
	for round := range rows[0].rounds {
		for i, row := range rows {
			if round >= row.rounds {
				continue
			}
			r, err := row.run(ctx, round)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", row.system, err)
			}
			r.Load, r.System = loadName, row.system
			measured[i] = append(measured[i], r)
		}
	}
	for _, rounds := range measured {
		results = append(results, median(rounds))
	}
	return results, nil
}

// median returns the round of middle throughput, with the highest peak and all the failures of any.
func median(rounds []result) result {
	slices.SortFunc(rounds, func(a, b result) int { return cmp.Compare(a.PerSecond, b.PerSecond) })
	middle := rounds[len(rounds)/2]
	middle.Failed = 0
	for _, round := range rounds {
		middle.PeakMB = max(middle.PeakMB, round.PeakMB)
		middle.Failed += round.Failed
	}
	return middle
}
