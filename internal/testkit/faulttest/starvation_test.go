package faulttest

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// A batch that started over whenever one of its streams moved would seldom land here.
func TestBusyStreamCannotStarveBatch(t *testing.T) {
	const batchCount, quietCount = 10, 100
	cluster, err := dbtest.StartCluster("fsync=off")
	dbtest.Need(t, err)
	t.Cleanup(cluster.Close)
	servers, _ := startServers(t, cluster)
	apis := dialAll(t, servers)
	names := []string{"busy"}
	for i := range quietCount {
		names = append(names, fmt.Sprint("quiet_", i))
	}

	ctx, cancel := context.WithCancel(as(t.Context(), admin))
	var hammers sync.WaitGroup
	defer hammers.Wait()
	defer cancel()
	versions := make(chan int32)
	for i, api := range apis[1:] {
		hammers.Go(func() { hammer(ctx, t, api, fmt.Sprint("writer", i), versions) })
	}

	var last int32
	for i := range batchCount {
		moved := awaitVersionAfter(t, versions, last)
		reply := must.Get(apis[0].BatchChange(ctx, batchOf(fmt.Sprint("b", i), names)))(t)
		if !reply.GetAllowed() {
			t.Fatalf("batch %d was refused: %v", i, reply)
		}
		last = reply.GetResults()[0].GetVersion()
		if last <= moved {
			t.Fatalf("batch %d made version %d of the busy stream, which already had version %d", i, last, moved)
		}
		quiet := must.Get(apis[1].GetBranch(ctx, &pb.GetBranchRequest{Stream: names[quietCount]}))(t).GetBranch()
		if int(quiet.GetHeadVersion()) != i+1 {
			t.Fatalf("after %d batches, a quiet stream is at version %d", i+1, quiet.GetHeadVersion())
		}
	}
	t.Logf("the busy stream got %d versions, %d of them from batches", last, batchCount)
}

// hammer adds versions to the busy stream until ctx ends. It sends their numbers if someone is waiting.
func hammer(ctx context.Context, t *testing.T, api pb.RegistryServiceClient, writer string, versions chan<- int32) {
	t.Helper()
	for n := 0; ; n++ {
		reply, err := api.RegisterSchema(ctx, namedRegistration(fmt.Sprint(writer, "_", n), "busy"))
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			t.Errorf("%s: %v", writer, err)
			return
		}
		select {
		case versions <- reply.GetVersion().GetNumber():
		default:
		}
	}
}

// awaitVersionAfter returns the first number above last that the busy stream's writers send.
func awaitVersionAfter(t *testing.T, versions <-chan int32, last int32) int32 {
	t.Helper()
	for {
		select {
		case number := <-versions:
			if number > last {
				return number
			}
		case <-time.After(patience):
			t.Fatal("the busy stream does not move")
		}
	}
}
