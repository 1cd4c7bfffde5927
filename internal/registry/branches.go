package registry

import (
	"context"
	"fmt"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
)

// Branch returns a branch.
func (r *Registry) Branch(ctx context.Context, caller *auth.Caller, stream, name string, showDeleted bool) (*model.Branch, error) {
	if err := argument.Branch(stream, name); err != nil {
		return nil, err
	}
	s, err := r.streams.current(ctx, caller, stream)
	if err != nil {
		return nil, err
	}
	if showDeleted {
		return s.Branch(auth.Reader, name)
	}
	return s.LiveBranch(auth.Reader, name)
}

// BranchFilter selects branches. Stream is a name or a pattern.
type BranchFilter struct {
	Stream, Prefix string
	// Part is anywhere in the name, in any letter case.
	Part        string
	ShowDeleted bool
}

// Branches lists the branches that the caller may read, by stream and name.
func (r *Registry) Branches(ctx context.Context, caller *auth.Caller, filter BranchFilter, page paging.Page) (paging.List[*model.Branch], error) {
	p, err := paging.New[*model.Branch](page, filter)
	if err := fault.First(argument.StreamName(strings.ReplaceAll(filter.Stream, "*", "_")), err); err != nil {
		return p.List, err
	}
	now, err := r.streams.now(ctx)
	if err != nil {
		return p.List, err
	}
	// fill reports whether the page has room for more. keyPrefix starts the key of each branch.
	fill := func(stream *model.Stream, keyPrefix string) bool {
		from, resumes := strings.CutPrefix(p.From, keyPrefix)
		if !resumes {
			from = ""
		}
		for b := range state.VisibleTo(caller, stream).BranchesFrom(filter.Prefix, from, filter.ShowDeleted) {
			hasPart := strings.Contains(strings.ToLower(b.Name), strings.ToLower(filter.Part))
			if hasPart && !p.Add(b, keyPrefix+b.Name, 0) {
				return false
			}
		}
		return true
	}
	if !text.IsPattern(filter.Stream) {
		s := now.state(caller, filter.Stream)
		err := s.Live(auth.Reader, "")
		if err == nil {
			fill(s.Stream, "")
		}
		return p.List, err
	}
	fromStream, _, _ := strings.Cut(p.From, " ")
	for stream := range now.Streams(text.PatternPrefix(filter.Stream), fromStream) {
		if !stream.Deleted() && text.Matches(filter.Stream, stream.Name) && !fill(stream, stream.Name+" ") {
			break
		}
	}
	return p.List, nil
}

// Seal implements [paging.Filter].
func (f BranchFilter) Seal() string {
	return fmt.Sprintf("registry.BranchFilter{Stream:%q, Prefix:%q, ShowDeleted:%t}", f.Stream, f.Prefix, f.ShowDeleted) + f.Part
}
