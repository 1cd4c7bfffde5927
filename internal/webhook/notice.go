package webhook

import (
	"context"
	"slices"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// Source is where events come from, and how the server's transports show them.
type Source struct {
	Store *store.Store
	Feed  *feed.Feed
	// Message returns an event as gRPC sends it, and ConsolePath the path of its page.
	Message     func(model.Event) *pb.Event
	ConsolePath func(model.Event) string
}

// A notice is all that a receiver is told of an event.
type notice struct {
	model.Event
	message  *pb.Event
	affected []consumer
	link     string
}

type consumer struct {
	Name    string `json:"name"`
	Branch  string `json:"branch"`
	Contact string `json:"contact,omitzero"`
}

// describe takes contacts from a snapshot that is at or past the event.
func (s Source) describe(ctx context.Context, e model.Event, now *feed.Snapshot, consoleURL string) (notice, error) {
	names := e.Consumers
	if e.Proposal != 0 {
		proposal, err := s.Store.Proposal(ctx, e.Proposal)
		if err != nil {
			return notice{}, err
		}
		names = slices.Concat(names, proposal.Consumers)
	}
	n := notice{Event: e, message: s.Message(e), link: consoleURL + s.ConsolePath(e)}
	if stream := now.Stream(e.Stream); stream != nil && len(names) > 0 {
		for _, c := range stream.Consumers.All() {
			retiredBefore := c.Retired() && c.RetireTime.Before(e.Time)
			if (e.Branch == "" || c.Branch == e.Branch) && !retiredBefore && slices.Contains(names, c.Name) {
				n.affected = append(n.affected, consumer{c.Name, c.Branch, c.Contact})
			}
		}
	}
	return n, nil
}
