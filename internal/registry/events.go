package registry

import (
	"context"
	"fmt"
	"strconv"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
)

// Events lists the events that the caller may read, those of deleted streams too.
func (r *Registry) Events(ctx context.Context, caller *auth.Caller, filter EventFilter, audit AuditFilter, newestFirst bool, page paging.Page) (paging.List[model.Event], error) {
	// A filter may pass over most of the log. After so many reads the page ends, short or empty.
	const maxReads, skimSize = 10, 1000
	p, err := paging.New[model.Event](page, eventQuery{filter, audit, newestFirst})
	if err := fault.First(filter.check(caller), audit.check(), err); err != nil {
		return p.List, err
	}
	now, _, err := r.streams.selectedBy(ctx, caller, filter)
	if err != nil {
		return p.List, err
	}
	revisions, err := p.Span(now.Position.Revision, newestFirst)
	if err != nil {
		return p.List, err
	}
	for reads := 1; ; reads++ {
		events, err := r.store.FindEvents(ctx, audit.forStore(filter.oneStream()), revisions)
		if err != nil {
			return p.List, err
		}
		for _, e := range events {
			if filter.admits(caller, e.Stream, e.Branch) && audit.admits(e) && !p.Add(e, strconv.FormatInt(e.Revision, 10), e.Bytes()) {
				return p.List, nil
			}
		}
		if len(events) < revisions.Limit {
			return p.List, nil
		}
		next := events[len(events)-1].Revision
		if newestFirst {
			next--
			revisions.Last = next
		} else {
			next++
			revisions.First = next
		}
		if reads == maxReads {
			p.StopAt(strconv.FormatInt(next, 10))
			return p.List, nil
		}
		revisions.Limit = skimSize
	}
}

type eventQuery struct {
	EventFilter
	audit       AuditFilter
	newestFirst bool
}

func (q eventQuery) Seal() string {
	return fmt.Sprintf("registry.eventQuery{EventFilter:registry.EventFilter{Stream:%q, Branch:%q}, newestFirst:%t}", q.Stream, q.Branch, q.newestFirst) +
		q.audit.seal()
}
