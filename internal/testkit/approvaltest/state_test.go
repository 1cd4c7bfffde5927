package approvaltest

import (
	"maps"
	"slices"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// A state is a stream between two calls. What a deletion hides stays in it as it was last seen.
type state struct {
	deleted   bool
	revision  int64
	branches  map[string]branch
	consumers map[consumerID]consumer
}

type branch struct {
	*pb.Branch
	head   *pb.Version
	schema *schema.Schema
}

func (b branch) live() bool { return b.Branch != nil && b.GetDeleteTime() == nil }

type consumerID struct{ branch, name string }

type consumer struct {
	*pb.Consumer
	// owner is who made the call after which the consumer first appeared.
	owner string
}

// A declaration is what a waiver is given for.
type declaration struct {
	consumerID
	owner, fingerprint string
}

func (c consumer) declaration() declaration {
	return declaration{consumerID{c.GetBranch(), c.GetName()}, c.owner, c.GetFingerprint()}
}

// approvalsFor returns how many admins an exception needs on a branch or, if that is empty, on the stream.
func (s state) approvalsFor(name string) int {
	needed := max(1, s.branches[name].GetRequiredApprovals())
	for _, b := range s.branches {
		if name == "" && b.live() {
			needed = max(needed, b.GetRequiredApprovals())
		}
	}
	return int(needed)
}

// observe reads the stream after a person's call, and the events that the call made, newest first.
func (m *machine) observe(caller *person) (state, []*pb.Event) {
	ctx := m.as(people[0])
	events := must.Get(m.server.ListEvents(ctx, &pb.ListEventsRequest{Stream: m.stream, NewestFirst: true, PageSize: 10}))(m.t).GetEvents()
	events = slices.DeleteFunc(events, func(e *pb.Event) bool { return e.GetRevision() <= m.now.revision })
	if len(events) == 0 { // every commit has an event
		return m.now, nil
	}
	s := m.now
	s.revision = events[0].GetRevision()
	s.deleted = must.Get(m.server.GetStream(ctx, &pb.GetStreamRequest{Stream: m.stream, ShowDeleted: true}))(m.t).GetStream().GetDeleteTime() != nil
	if !s.deleted {
		s.branches = m.readBranches()
		s.consumers = m.readConsumers(s.branches, caller)
	}
	return s, events
}

func (m *machine) readBranches() map[string]branch {
	ctx := m.as(people[0])
	branches := map[string]branch{}
	for _, listed := range must.Get(m.server.ListBranches(ctx, &pb.ListBranchesRequest{Stream: m.stream, ShowDeleted: true}))(m.t).GetBranches() {
		b := m.now.branches[listed.GetName()]
		b.Branch = listed
		branches[b.GetName()] = m.withHead(b)
	}
	return branches
}

// withHead returns a branch with its head and schema read again, if its head has moved.
func (m *machine) withHead(b branch) branch {
	if b.head.GetNumber() != b.GetHeadVersion() {
		b.head = must.Get(m.server.GetVersion(m.as(people[0]), &pb.GetVersionRequest{Stream: m.stream, Branch: b.GetName(), Number: b.GetHeadVersion()}))(m.t).GetVersion()
		b.schema, _ = schema.FromProto(b.head.GetSchema())
	}
	return b
}

func (m *machine) readConsumers(branches map[string]branch, caller *person) map[consumerID]consumer {
	consumers := map[consumerID]consumer{}
	maps.Copy(consumers, m.now.consumers)
	maps.DeleteFunc(consumers, func(id consumerID, _ consumer) bool { return branches[id.branch].live() })
	for _, listed := range must.Get(m.server.ListConsumers(m.as(people[0]), &pb.ListConsumersRequest{Stream: m.stream}))(m.t).GetConsumers() {
		id := consumerID{listed.GetBranch(), listed.GetName()}
		c, known := m.now.consumers[id]
		if !known {
			c.owner = caller.name
		}
		c.Consumer = listed
		consumers[id] = c
	}
	return consumers
}
