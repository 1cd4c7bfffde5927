package grpcapi_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/streamschema/registry/internal/testkit/dbtest"
)

// onPair runs a test on two servers of one Postgres, and on one server of a file.
func onPair(t *testing.T, test func(t *testing.T, servers [2]*fixture)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, database string) {
		first := start(t, database)
		second := first
		if strings.HasPrefix(database, "postgres") {
			second = start(t, database)
		}
		test(t, [2]*fixture{first, second})
	})
}

func TestOfTwoConflictingSchemasOneLands(t *testing.T) {
	onPair(t, func(t *testing.T, servers [2]*fixture) {
		for race := range 200 {
			stream := fmt.Sprint("s", race)
			servers[race%2].create(stream, orders)
			servers[1-race%2].head(stream) // now both have it in memory
			var (
				errs  [2]error
				group sync.WaitGroup
			)
			for i, addition := range []string{" x:long?", " x:string?"} {
				group.Go(func() { _, errs[i] = servers[i].register(stream, orders+addition) })
			}
			group.Wait()
			if (errs[0] == nil) == (errs[1] == nil) {
				t.Fatalf("race %d: %v", race, errs)
			}
			if errs[0] == nil {
				errs[0] = errs[1]
			}
			fails(t, errs[0], codes.FailedPrecondition, "TYPE_CHANGED")
			equal(t, servers[0].head(stream).GetNumber(), 2)
		}
		equal(t, len(servers[1].events()), 400)
	})
}

func TestIdenticalRegistrationsMakeOneVersion(t *testing.T) {
	onPair(t, func(t *testing.T, servers [2]*fixture) {
		for number, notation := range []string{orders, orders + " x:long?"} {
			var (
				created atomic.Int32
				group   sync.WaitGroup
			)
			for i := range 20 {
				group.Go(func() {
					req := registration("orders", notation)
					req.AllowMissing = true
					reply, err := servers[i%2].RegisterSchema(t.Context(), req)
					if err != nil || reply.GetVersion().GetNumber() != int32(number+1) {
						t.Errorf("got %v, %v", reply, err)
					}
					if reply.GetCreated() {
						created.Add(1)
					}
				})
			}
			group.Wait()
			equal(t, created.Load(), 1)
		}
		equal(t, len(servers[0].events()), 2)
	})
}
