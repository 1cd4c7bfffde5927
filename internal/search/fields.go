package search

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
)

// FieldFilter selects fields of heads. All that is set must hold, and each text may be a pattern.
type FieldFilter struct {
	// An empty Stream is all streams, and an empty Branch is each one's default branch.
	Stream, Branch string
	// Field is a name at any depth, or a whole path.
	Field string
	// Metadata has each condition as KEY or KEY=VALUE, and Labels as KEY=VALUE.
	Metadata, Labels []string
	// NoMetadata has conditions like those of Metadata, of which the field must meet none.
	NoMetadata []string
	Type       string
}

// Seal implements [paging.Filter].
func (f FieldFilter) Seal() string {
	return fmt.Sprintf("fields %q %q %q %q %q %q %q", f.Stream, f.Branch, f.Field, f.Metadata, f.NoMetadata, f.Labels, f.Type)
}

func (f FieldFilter) check() error {
	if f.Field == "" && f.Type == "" && len(f.Metadata)+len(f.NoMetadata)+len(f.Labels) == 0 {
		return fault.Invalid("field", "is required, or else metadata, no_metadata, labels or type")
	}
	err := fault.First(argument.Patterns(f.Stream, f.Branch),
		argument.Text("field", f.Field), argument.Text("type", f.Type),
		checkConditions("metadata", f.Metadata), checkConditions("no_metadata", f.NoMetadata), checkConditions("labels", f.Labels))
	if i := slices.IndexFunc(f.Labels, func(label string) bool { return !strings.Contains(label, "=") }); i >= 0 {
		err = fault.First(err, fault.Invalid("labels", "has %s, which is not KEY=VALUE; KEY=* matches any value", text.Quote(f.Labels[i])))
	}
	if err != nil {
		return err
	}
	return checkTypeFilter(f.Type)
}

// checkNamed returns an error if the filter names one stream, or one branch of it, that is missing or
// that the caller may not read. To find nothing there would mislead.
func (f FieldFilter) checkNamed(s *state.Stream) (err error) {
	switch {
	case f.Stream == "" || text.IsPattern(f.Stream):
	case text.IsPattern(f.Branch):
		err = s.Live(auth.Reader, "")
	default:
		_, err = s.LiveBranch(auth.Reader, f.Branch)
	}
	return err
}

// selectsABranch reports whether the filter's stream and branch match a branch that the caller may read.
// A filter that has neither need match none.
func (f FieldFilter) selectsABranch(caller *auth.Caller, now *feed.Snapshot) bool {
	if f.Stream == "" && f.Branch == "" {
		return true
	}
	for stream := range searchable(caller, cmp.Or(f.Stream, "*"), now.Streams(text.PatternPrefix(f.Stream), "")) {
		if len(f.branchesOf(stream)) > 0 {
			return true
		}
	}
	return false
}

// branchesOf returns the stream's live branches that the filter selects and the caller may read, by name.
func (f FieldFilter) branchesOf(stream state.Visible) []*model.Branch {
	pattern := cmp.Or(f.Branch, stream.DefaultBranch)
	withPrefix := slices.Collect(stream.BranchesFrom(text.PatternPrefix(pattern), "", false))
	return slices.DeleteFunc(withPrefix, func(b *model.Branch) bool { return !text.Matches(pattern, b.Name) })
}

// FoundField is a field that a search has found.
type FoundField struct {
	Head       model.Ref
	Path, Type string
	Nullable   bool
	// KeyPosition counts from 1, and is 0 for a field outside the key.
	KeyPosition int
	// Deletion and Ordering are its roles in CDC.
	Deletion, Ordering bool
	// Metadata and Labels are those that matched, each as KEY=VALUE.
	Metadata, Labels []string
}

func (f FoundField) bytes() int {
	size := len(f.Head.Stream) + len(f.Head.Branch) + len(f.Path) + len(f.Type)
	for _, pair := range slices.Concat(f.Metadata, f.Labels) {
		size += len(pair)
	}
	return size
}

// Fields lists the fields that match in the heads that the caller may read: by stream, by branch,
// and then in the order of the schema. A page may be short or empty though more follow.
func (s *Searcher) Fields(ctx context.Context, caller *auth.Caller, filter FieldFilter, page paging.Page) (paging.List[FoundField], error) {
	p, err := paging.New[FoundField](page, filter)
	if err := fault.First(filter.check(), err); err != nil {
		return p.List, err
	}
	from, err := parseFieldPlace(p.From)
	if err != nil {
		return p.List, err
	}
	now, err := s.now(ctx)
	if err != nil {
		return p.List, err
	}
	if err := filter.checkNamed(stateIn(now, caller, filter.Stream)); err != nil {
		return p.List, err
	}
	if p.From == "" && !filter.selectsABranch(caller, now) {
		pattern := model.Ref{Stream: cmp.Or(filter.Stream, "*"), Branch: filter.Branch}
		return p.List, fault.New(fault.NotFound, "BRANCH_NOT_FOUND", "%s matches no branch that you may read", pattern)
	}
	matcher := fieldMatcher{field: filter.Field, dataType: parseTypeFilter(filter.Type), metadata: filter.Metadata, noMetadata: filter.NoMetadata}
	var work pageWork
	candidates := s.candidates(now, text.PatternPrefix(filter.Stream), from.stream, filter.wordPatterns())
	for stream := range searchable(caller, cmp.Or(filter.Stream, "*"), candidates) {
		if work.spent() {
			p.StopAt(fieldPlace{stream: stream.Name}.String())
			break
		}
		work.addStream()
		labels, ok := matchAll(filter.Labels, labelPairs(stream.Labels), false)
		if !ok {
			continue
		}
		for _, branch := range filter.branchesOf(stream) {
			place, ok := from.startIn(branch.Head)
			if !ok {
				continue
			}
			if work.spent() {
				p.StopAt(fieldPlace{stream: stream.Name, branch: branch.Name}.String())
				return p.List, nil
			}
			head, err := stateIn(now, caller, stream.Name).Version(ctx, branch, place.version)
			if err := fault.First(err, ctx.Err()); err != nil {
				return p.List, err
			}
			work.addHead(head)
			for index, field := range matcher.find(head, place.field) {
				field.Labels = labels
				place.field = index
				if !p.Add(field, place.String(), field.bytes()) {
					return p.List, nil
				}
			}
		}
	}
	return p.List, nil
}

// searchable yields those of some streams that are live, match a pattern and may be read by the caller. A page
// ends only at one of these, so that its token names no stream that the caller may not know of.
func searchable(caller *auth.Caller, pattern string, streams iter.Seq[*model.Stream]) iter.Seq[state.Visible] {
	return func(yield func(state.Visible) bool) {
		for stream := range streams {
			wanted := !stream.Deleted() && text.Matches(pattern, stream.Name) && caller.CanSomewhereIn(auth.Reader, stream.Name)
			if wanted && !yield(state.VisibleTo(caller, stream)) {
				return
			}
		}
	}
}
