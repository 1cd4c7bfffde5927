package search

import (
	"context"
	"fmt"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
)

// Query is what someone types into a search box. KEY=VALUE is a label, or a field's metadata, as
// in a [FieldFilter]. Anything else is part of a stream's or a field's name in any letter case or, if it
// has a *, a pattern for the whole name. The empty search finds every stream.
type Query string

// Seal implements [paging.Filter].
func (q Query) Seal() string {
	return fmt.Sprintf("search %q", string(q))
}

// matcher returns what the search asks of a field.
func (q Query) matcher() fieldMatcher {
	word := string(q)
	if strings.Contains(word, "=") {
		return fieldMatcher{metadata: []string{word}}
	}
	if !text.IsPattern(word) {
		word = "*" + word + "*"
	}
	return fieldMatcher{field: word, anyCase: true}
}

// FoundStream is a stream that a search has found, with what matched.
type FoundStream struct {
	state.Visible
	ByName bool
	// ByLabels has each label as KEY=VALUE.
	ByLabels []string
	// Fields are the first that match in the default branch's head, and MoreFields counts the others.
	Fields     []FoundField
	MoreFields int
}

// Streams lists the live streams that match and that the caller may read, by name. A page may be
// short or empty though more follow.
func (s *Searcher) Streams(ctx context.Context, caller *auth.Caller, query Query, page paging.Page) (paging.List[FoundStream], error) {
	p, err := paging.New[FoundStream](page, query)
	if err := fault.First(argument.Text("search", string(query)), err); err != nil {
		return p.List, err
	}
	now, err := s.now(ctx)
	if err != nil {
		return p.List, err
	}
	var work pageWork
	matcher := query.matcher()
	mayHave := s.mayHave(now, matcher)
	for stream := range searchable(caller, "*", now.Streams("", p.From)) {
		if work.spent() {
			p.StopAt(stream.Name)
			break
		}
		found := FoundStream{Visible: stream}
		if query != "" {
			work.addStream()
			found.ByName = matcher.field != "" && matcher.matchesText(stream.Name)
			found.ByLabels, _ = matchAll(matcher.metadata, labelPairs(stream.Labels))
		}
		if query != "" && mayHave(stream.Name) {
			if err := matchFields(ctx, stateIn(now, caller, stream.Name), matcher, &found, &work); err != nil {
				return p.List, err
			}
		}
		matches := query == "" || found.ByName || len(found.ByLabels) > 0 || len(found.Fields) > 0
		if matches && !p.Add(found, stream.Name, stream.Bytes()) {
			break
		}
	}
	return p.List, nil
}

// matchFields notes in found what matches in the default branch's head.
func matchFields(ctx context.Context, s *state.Stream, matcher fieldMatcher, found *FoundStream, work *pageWork) error {
	const fieldsShown = 5
	branch := found.Branch(found.DefaultBranch)
	if branch == nil {
		return nil
	}
	head, err := s.Version(ctx, branch, 0)
	if err := fault.First(err, ctx.Err()); err != nil {
		return err
	}
	work.addHead(head)
	for _, field := range matcher.find(head, 0) {
		if len(found.Fields) < fieldsShown {
			found.Fields = append(found.Fields, field)
		} else {
			found.MoreFields++
		}
	}
	return nil
}
