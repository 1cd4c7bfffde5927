package faulttest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
)

// Every batch adds one version to each of batchStreams, and nothing else writes to them. So their heads
// have the same number at every moment, unless a batch is there in part.
var batchStreams = []string{"batch_0", "batch_1", "batch_2", "batch_3"}

const batchPattern = "batch_*"

// A batcher writes batches and reads their streams, and then checks all that it was told.
type batcher struct {
	t    *testing.T
	apis []pb.RegistryServiceClient
	// landed gets a value when a batch is acknowledged, if someone is waiting.
	landed chan struct{}

	mu         sync.Mutex
	sent       int
	unanswered int
	// told has each version that a writer or a reader was given.
	told []batchVersion
	// newest is the highest number in told.
	newest int32
}

// A batchVersion is a version's number, with the name of the batch that made it.
type batchVersion struct {
	number int32
	batch  string
}

func newBatcher(t *testing.T, servers []*process) *batcher {
	t.Helper()
	b := &batcher{t: t, apis: dialAll(t, servers), landed: make(chan struct{})}
	must.Get(b.apis[0].BatchChange(as(t.Context(), admin), batchOf("first", batchStreams)))(t)
	return b
}

// batchOf returns a batch that adds a version to each stream, with the batch's name as its message.
func batchOf(name string, streams []string) *pb.BatchChangeRequest {
	req := &pb.BatchChangeRequest{}
	for _, stream := range streams {
		change := &pb.BatchItem_RegisterSchema{RegisterSchema: namedRegistration(name, stream)}
		req.Items = append(req.Items, &pb.BatchItem{Change: change})
	}
	return req
}

// namedRegistration returns a registration that is allowed, and makes a version, after any with another name.
func namedRegistration(name, stream string) *pb.RegisterSchemaRequest {
	req := (&track{stream: stream}).registration("id:long " + name + ":long? key(id)")
	req.Message = name
	return req
}

func (b *batcher) anyAPI(random *rand.Rand) pb.RegistryServiceClient {
	return b.apis[random.IntN(len(b.apis))]
}

// write sends one batch to any server.
func (b *batcher) write(ctx context.Context, random *rand.Rand) {
	name := b.nextName()
	reply, err := b.anyAPI(random).BatchChange(as(ctx, admin), batchOf(name, batchStreams))
	if unknown(err) {
		b.countUnanswered()
		return
	}
	if !reply.GetAllowed() {
		b.t.Errorf("batch %s was answered with {%v} and the error %v", name, reply, err)
		return
	}
	for _, result := range reply.GetResults() {
		b.record(batchVersion{result.GetVersion(), name})
	}
	select {
	case b.landed <- struct{}{}:
	default:
	}
}

// read looks for a part of a batch in two ways, on any servers.
func (b *batcher) read(ctx context.Context, random *rand.Rand) {
	err := b.readTogether(ctx, b.anyAPI(random))
	for _, i := range random.Perm(len(batchStreams))[:2] {
		if err == nil {
			err = b.readHead(ctx, b.anyAPI(random), batchStreams[i])
		}
	}
	if err != nil && !unknown(err) {
		b.t.Errorf("reading the streams of batches: %v", err)
	}
}

// readTogether reads all the heads in one call. They must have the same number.
func (b *batcher) readTogether(ctx context.Context, api pb.RegistryServiceClient) error {
	reply, err := api.ListBranches(as(ctx, admin), &pb.ListBranchesRequest{Stream: batchPattern})
	if err != nil {
		return err
	}
	var heads []int32
	for _, branch := range reply.GetBranches() {
		heads = append(heads, branch.GetHeadVersion())
	}
	if len(heads) != len(batchStreams) || slices.Min(heads) != slices.Max(heads) {
		return fmt.Errorf("one list saw a part of a batch: the heads were %v", heads)
	}
	return nil
}

// readHead reads one stream's head. It must have every batch that was seen before, in any stream.
func (b *batcher) readHead(ctx context.Context, api pb.RegistryServiceClient, stream string) error {
	seen := b.newestTold()
	reply, err := api.GetVersion(as(ctx, admin), &pb.GetVersionRequest{Stream: stream})
	if err != nil {
		return err
	}
	head := reply.GetVersion()
	if head.GetNumber() < seen {
		return fmt.Errorf("%s was at version %d, after the batch of version %d was seen", stream, head.GetNumber(), seen)
	}
	b.record(batchVersion{head.GetNumber(), head.GetMessage()})
	return nil
}

func (b *batcher) nextName() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent++
	return fmt.Sprint("b", b.sent)
}

func (b *batcher) countUnanswered() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unanswered++
}

func (b *batcher) record(v batchVersion) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.told = append(b.told, v)
	b.newest = max(b.newest, v.number)
}

func (b *batcher) newestTold() int32 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.newest
}

// verify checks that each batch in the log is whole, and that the log has every batch that a caller was
// told of. A batch that got no answer may be there or not.
func (b *batcher) verify(log []*pb.Event) {
	stored := map[string][]*pb.Event{}
	for _, e := range log {
		if slices.Contains(batchStreams, e.GetStream()) {
			stored[e.GetMessage()] = append(stored[e.GetMessage()], e)
		}
	}
	for name, events := range stored {
		if !isWhole(events) {
			b.t.Fatalf("batch %s is not in the log once and whole: %v", name, events)
		}
	}
	for _, told := range b.told {
		events := stored[told.batch]
		if len(events) == 0 || events[0].GetVersionNumber() != told.number {
			b.t.Fatalf("a caller was told that batch %s made version %d, and the log has %v", told.batch, told.number, events)
		}
	}
	b.t.Logf("%d batches sent, %d unanswered, %d stored after the first", b.sent, b.unanswered, len(stored)-1)
}

// isWhole reports whether a batch's events give each stream the same version, with no other event between them.
func isWhole(events []*pb.Event) bool {
	var written []string
	for i, e := range events {
		if e.GetRevision() != events[0].GetRevision()+int64(i) || e.GetVersionNumber() != events[0].GetVersionNumber() {
			return false
		}
		written = append(written, e.GetStream())
	}
	return slices.Equal(written, batchStreams)
}
