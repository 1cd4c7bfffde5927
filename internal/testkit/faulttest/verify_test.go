package faulttest

import (
	"errors"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

func (w *workload) verify(t *testing.T) {
	t.Helper()
	w.racer.finish()
	log := w.readLog(t)
	w.racer.verify(log)
	w.batcher.verify(log)
	w.verifyNothingLost(t)
	stored := w.verifyVersions(t, log)
	w.verifyCalls(t, log, stored)
	for i, events := range w.watchers {
		for _, want := range log {
			select {
			case got := <-events:
				if !proto.Equal(got, want) {
					t.Fatalf("watcher %d got %v, want %v", i, got, want)
				}
			case <-time.After(patience):
				t.Fatalf("watcher %d never got %v", i, want)
			}
		}
	}
	// One more write must be the next thing that each watcher sees.
	must.Get(w.clients[0].Register(t.Context(), client.Ref{Stream: "last"}, &schema.Schema{}, client.RegisterOptions{AllowMissing: true, Reuse: true}))(t)
	for i, events := range w.watchers {
		if got := <-events; got.GetRevision() <= int64(len(log)) {
			t.Errorf("watcher %d got %v again", i, got)
		}
	}
	kinds := map[pb.EventKind]int{}
	for _, e := range log {
		kinds[e.GetKind()]++
	}
	t.Logf("%d calls, %d events: %v", len(w.calls), len(log), kinds)
}

func (w *workload) readLog(t *testing.T) (log []*pb.Event) {
	t.Helper()
	req := &pb.ListEventsRequest{PageSize: 1000}
	for deadline := time.Now().Add(patience); ; {
		reply, err := w.clients[0].API().ListEvents(t.Context(), req, grpc.WaitForReady(true))
		if errors.Is(err, client.ErrUnavailable) && time.Now().Before(deadline) {
			continue
		}
		log = append(log, must.Get(reply, err)(t).GetEvents()...)
		if req.PageToken = reply.GetNextPageToken(); req.GetPageToken() == "" {
			return log
		}
	}
}

func refOf(e *pb.Event) client.Ref {
	return client.Ref{Stream: e.GetStream(), Branch: e.GetBranch(), Number: e.GetVersionNumber()}
}

// verifyVersions checks that revisions and numbers have no gaps, and that every version passes the
// gate against those that truly came before it.
func (w *workload) verifyVersions(t *testing.T, log []*pb.Event) map[client.Ref]*schema.Schema {
	t.Helper()
	stored, heads, epochs := map[client.Ref]*schema.Schema{}, map[client.Ref]int32{}, map[client.Ref][]*schema.Schema{}
	for i, e := range log {
		if e.GetRevision() != int64(i+1) {
			t.Fatalf("event %d has revision %d", i+1, e.GetRevision())
		}
		if e.GetVersionNumber() == 0 {
			continue
		}
		branch := client.Ref{Stream: e.GetStream(), Branch: e.GetBranch()}
		if heads[branch]++; heads[branch] != e.GetVersionNumber() {
			t.Fatalf("%s follows version %d", refOf(e), heads[branch]-1)
		}
		// The API, and not the client's cache, which holds what writers were told.
		reply := must.Get(w.clients[0].API().GetVersion(t.Context(), &pb.GetVersionRequest{Stream: branch.Stream, Branch: branch.Branch, Number: heads[branch]}))(t)
		s, _ := schema.FromProto(reply.GetVersion().GetSchema())
		stored[refOf(e)] = s
		if epoch := epochs[branch]; epoch != nil {
			findings, _ := compat.Check(s, compat.HistoryOf(epoch...), compat.Policy{Mode: compat.DefaultMode, AllowRemoval: true})
			if e.GetReplayRequired() && slices.Equal(findings.Rules(schema.Gated), e.GetAcknowledged()) {
				epochs[branch] = nil
			} else if !findings.Allowed() || e.GetReplayRequired() {
				t.Errorf("%s got past the gate: %v", refOf(e), findings)
			}
		}
		epochs[branch] = append(epochs[branch], s)
	}
	return stored
}

// verifyCalls checks that what callers were told is what is stored, and that it is linearizable.
func (w *workload) verifyCalls(t *testing.T, log []*pb.Event, stored map[client.Ref]*schema.Schema) {
	t.Helper()
	byMessage := map[string]*pb.Event{}
	for _, e := range log {
		if !slices.Contains(streams, e.GetStream()) { // the messages of races repeat
			continue
		}
		if e.GetMessage() != "" && byMessage[e.GetMessage()] != nil {
			t.Errorf("write %s landed twice", e.GetMessage())
		}
		byMessage[e.GetMessage()] = e
	}
	delete(byMessage, "")
	byBranch := map[client.Ref][]porcupine.Operation{}
	add := func(c call) {
		branch := client.Ref{Stream: c.head.Stream, Branch: c.head.Branch}
		byBranch[branch] = append(byBranch[branch], porcupine.Operation{ClientId: c.caller, Input: c, Call: int64(c.start), Return: int64(c.end)})
	}
	for _, c := range w.calls {
		event := byMessage[c.message]
		landed := event.GetVersionNumber() > 0
		switch {
		case c.head.Number == 0 && !landed:
			continue
		case c.outdated:
			t.Errorf("a write that was aborted has landed: %v", event)
		case c.head.Number == 0: // the caller never heard, so it may have landed at any later time
			c.head, c.made, c.end = refOf(event), true, math.MaxInt64
		case c.made != landed, landed && refOf(event) != c.head, c.version != nil && !c.version.Schema.Equal(stored[c.head]):
			t.Errorf("a caller was told %+v, and the log has %v", c, event)
		}
		add(c)
		if event.GetKind() == pb.EventKind_EVENT_KIND_BRANCH_MERGED { // it also read its source's head
			c.head.Branch, c.head.Number, c.made = event.GetSourceBranch(), event.GetSourceVersion(), false
			add(c)
		}
	}
	model := porcupine.Model{
		Init: func() any { return int32(1) },
		Step: func(state, input, _ any) (bool, any) {
			c, _ := input.(call)
			if c.made {
				return state == c.head.Number-1, c.head.Number
			}
			return state == c.head.Number, state
		},
	}
	for branch := range maps.Keys(byBranch) {
		if result := porcupine.CheckOperationsTimeout(model, byBranch[branch], 5*patience); result != porcupine.Ok {
			t.Errorf("the history of %s is not linearizable: %s", branch, result)
		}
	}
}
