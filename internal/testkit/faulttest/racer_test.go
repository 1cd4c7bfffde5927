package faulttest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// A racer runs one race after another, and then checks who won each.
type racer struct {
	t       *testing.T
	random  *rand.Rand
	apis    []pb.RegistryServiceClient
	started int
	results []raceResult
}

// A raceResult has what each side of a race was told.
type raceResult struct {
	race   race
	stream string
	told   [2]error
}

// unknown reports whether a fault has hidden a call's outcome. The write may have landed or not.
func unknown(err error) bool {
	return slices.Contains([]codes.Code{codes.Unavailable, codes.Canceled, codes.DeadlineExceeded}, status.Code(err))
}

func newRacer(t *testing.T, servers []*process) *racer {
	t.Helper()
	return &racer{t: t, random: rand.New(rand.NewPCG(*seed, callerCount+1)), apis: dialAll(t, servers)}
}

// dialAll returns a client for each server. They never retry, since a retry could meet its own first attempt.
func dialAll(t *testing.T, servers []*process) (apis []pb.RegistryServiceClient) {
	t.Helper()
	soon := grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second}, MinConnectTimeout: patience}
	for _, server := range servers {
		conn := servertest.Dial(t, server.addr, grpc.WithConnectParams(soon), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))
		apis = append(apis, pb.NewRegistryServiceClient(conn))
	}
	return apis
}

// runNext runs the next race on a new stream, with each side on a server of its own if there are several.
func (r *racer) runNext(ctx context.Context) {
	r.started++
	race := races[r.started%len(races)]
	k := &track{stream: fmt.Sprint("race_", r.started)}
	if err := race.prepare(k, as(ctx, admin), r.apis[r.random.IntN(len(r.apis))]); err != nil {
		if !unknown(err) {
			r.t.Errorf("preparing %s: %v", race.name, err)
		}
		return
	}
	result := raceResult{race: race, stream: k.stream}
	first := r.random.IntN(len(r.apis))
	var sides sync.WaitGroup
	for _, i := range r.random.Perm(len(race.sides)) {
		api := r.apis[(first+i)%len(r.apis)]
		sides.Go(func() { result.told[i] = race.sides[i].write(k, as(ctx, writers[i]), api) })
	}
	sides.Wait()
	r.results = append(r.results, result)
}

// finish runs races until each kind has had some whose outcome no fault has hidden.
func (r *racer) finish() {
	const enough = 5
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for _, race := range races {
		for r.countAnswered(race) < enough && !r.t.Failed() {
			if ctx.Err() != nil {
				r.t.Fatalf("too few races of %s were answered", race.name)
			}
			r.runNext(ctx)
		}
	}
}

func (r *racer) countAnswered(race race) (count int) {
	for _, result := range r.results {
		if result.race.name == race.name && !slices.ContainsFunc(result.told[:], unknown) {
			count++
		}
	}
	return count
}

// verify checks that no race had two winners, and that what each side was told agrees with the log. A
// side may be refused only if the other has won, so a race has no winner only if a fault hit both sides.
func (r *racer) verify(log []*pb.Event) {
	wins := map[string][2]int{}
	for _, e := range log {
		if side := slices.Index(writers[:], e.GetAuthor()); side >= 0 {
			count := wins[e.GetStream()]
			count[side]++
			wins[e.GetStream()] = count
		}
	}
	tally := map[string]int{}
	for _, result := range r.results {
		race, won := result.race, wins[result.stream]
		if won[0]+won[1] > 1 {
			r.t.Errorf("%s, on %s: the sides landed %v writes", race.name, result.stream, won)
		}
		for i, err := range result.told {
			wonFairly := err == nil && won[i] == 1
			lostFairly := status.Code(err) == race.sides[i].refusal && won[1-i] == 1
			if !wonFairly && !lostFairly && !unknown(err) {
				r.t.Errorf("%s, on %s: side %d was told %v, and the sides landed %v writes", race.name, result.stream, i, err, won)
			}
		}
		tally[fmt.Sprint(race.name, " ", won)]++
	}
	r.t.Logf("races, by the writes that each side landed: %v", tally)
}
