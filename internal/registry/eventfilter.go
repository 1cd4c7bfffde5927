package registry

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
)

// EventFilter selects what happens on some streams and branches. Each is a name or a pattern, and selects all if it is empty.
type EventFilter struct{ Stream, Branch string }

// oneStream and oneBranch return a name, which is empty if the filter may select several.
func (f EventFilter) oneStream() string { return nameIn(f.Stream) }
func (f EventFilter) oneBranch() string { return nameIn(f.Branch) }

func nameIn(pattern string) string {
	if text.IsPattern(pattern) {
		return ""
	}
	return pattern
}

func (f EventFilter) check(caller *auth.Caller) error {
	return fault.First(argument.Patterns(f.Stream, f.Branch), f.permit(caller))
}

// permit refuses a caller who names what it may not read. A pattern leaves that out.
func (f EventFilter) permit(caller *auth.Caller) error {
	if f.oneStream() == "" {
		return nil
	}
	return state.Permit(caller, auth.Reader, f.Stream, f.oneBranch())
}

// admits reports whether the caller wants what happens on a branch, and may see it. An empty branch
// is the whole stream, which concerns each of its branches.
func (f EventFilter) admits(caller *auth.Caller, stream, branch string) bool {
	if !text.Matches(cmp.Or(f.Stream, "*"), stream) {
		return false
	}
	if branch == "" {
		return caller.CanSomewhereIn(auth.Reader, stream)
	}
	return text.Matches(cmp.Or(f.Branch, "*"), branch) && caller.Can(auth.Reader, stream, branch)
}

// selectedBy yields the streams that a filter selects, as of a moment that shows every write
// acknowledged so far. To find nothing under a mistyped name would mislead, so that is an error.
func (all streams) selectedBy(ctx context.Context, caller *auth.Caller, filter EventFilter) (moment, iter.Seq[*model.Stream], error) {
	if err := filter.check(caller); err != nil {
		return moment{}, nil, err
	}
	now, err := all.now(ctx)
	if err != nil {
		return now, nil, err
	}
	if filter.oneStream() != "" {
		s := now.state(caller, filter.Stream)
		return now, slices.Values([]*model.Stream{s.Stream}), s.Known(auth.Reader, filter.oneBranch())
	}
	candidates := now.Streams(text.PatternPrefix(filter.Stream), "")
	if filter.Stream == "" {
		return now, candidates, nil
	}
	var matching []*model.Stream
	for stream := range candidates {
		if filter.admits(caller, stream.Name, "") {
			matching = append(matching, stream)
		}
	}
	if len(matching) == 0 {
		return now, nil, fault.New(fault.NotFound, "STREAM_NOT_FOUND", "%s matches no stream that you may read", filter.Stream)
	}
	return now, slices.Values(matching), nil
}
