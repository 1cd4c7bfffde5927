// Package approvaltest makes random sequences of every writing call on a real server. After each call
// it checks that no exception was made by too few admins, and that no consumer broke without a waiver.
// The seed fixes the sequences.
//
// It goes by its own record of who approved what. Approvers must have seen every consumer that had to replay, and each
// event of a batch is checked as a write of its own. To explore, pass -seed=N -sequences=1000.
package approvaltest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the sequences")
	sequences = flag.Int("sequences", 20, "how many sequences to run on SQLite")
)

const stepsPerSequence = 150

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func TestSQLite(t *testing.T) {
	run(t, dbtest.SQLite(t), *sequences).checkComplete(t)
}

// This run is too short to meet every case.
func TestPostgres(t *testing.T) {
	run(t, dbtest.Postgres(t), 2)
}

// run makes some sequences of calls, each on a stream of its own.
func run(t *testing.T, database string, count int) coverage {
	t.Helper()
	server := startServer(t, database)
	covered := coverage{}
	for i := range count {
		m := &machine{
			t: t, server: server, covered: covered, stream: fmt.Sprint("stream", i),
			random: rand.New(rand.NewPCG(*seed, uint64(i))), readers: map[string]*schema.Schema{},
		}
		m.setUp()
		for range stepsPerSequence {
			m.step()
		}
	}
	t.Log(covered)
	return covered
}

// A machine makes one sequence of calls.
type machine struct {
	t       *testing.T
	server  *server
	random  *rand.Rand
	covered coverage
	stream  string

	// now is the stream as it was after the last call.
	now state
	// proposals are the test's own record, oldest first.
	proposals []*proposal
	// readers has the reader schemas of consumers, by fingerprint.
	readers map[string]*schema.Schema
	// history has a line for each call that wrote something.
	history []string
}

// setUp makes a stream with two protected branches. The server protects the default one.
func (m *machine) setUp() {
	admin := people[0]
	must.Do(m.t, m.call(admin, &pb.CreateStreamRequest{Stream: m.stream, Mode: m.anyMode(), Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: firstShape.json()}}))
	must.Do(m.t, m.call(admin, &pb.CreateBranchRequest{Stream: m.stream, Branch: "release"}))
	must.Do(m.t, m.call(admin, &pb.UpdateBranchRequest{Stream: m.stream, Branch: "release", RequiredApprovals: 2}))
	must.Do(m.t, m.call(admin, &pb.SetPlaceRequest{Stream: m.stream, Place: &pb.Place{Partitions: 6, KeyId: 7}}))
}

// step makes a random call. If the gate refuses it, the caller may ask for an exception.
func (m *machine) step() {
	rpc := m.anyRPC()
	caller := m.anyCaller(steps[rpc].role)
	request := m.anyRequest(rpc)
	if insisting := withExceptions(request, m.call(caller, request)); insisting != nil && m.chance(60) {
		_ = m.call(caller, insisting)
	}
}

// failf ends the test, and prints the sequence that led to the failure.
func (m *machine) failf(format string, args ...any) {
	m.t.Helper()
	m.t.Fatalf("%s, with seed %d: %s, after these writes:\n%s", m.stream, *seed, fmt.Sprintf(format, args...), strings.Join(m.history, "\n"))
}
