package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
)

// Query is what someone types into a search box, in any letter case. KEY=VALUE is a label, or a field's
// metadata. Any other word is part of the name of a stream, a branch or a field, or of a label's value; with a *,
// it is a pattern for the whole. A stream is found if it has all the words, or the whole query as one, since
// names and values may hold spaces. The empty query finds every stream.
type Query string

// Seal implements [paging.Filter].
func (q Query) Seal() string {
	return fmt.Sprintf("search %q", string(q))
}

// A term is one word of a query.
type term struct {
	fieldMatcher
	// mayHaveField fails only for a stream that has no field which matches.
	mayHaveField func(stream string) bool
}

// readings returns the ways to read a query. A stream is found if it has all the terms of one.
func (s *Searcher) readings(now *feed.Snapshot, q Query) [][]term {
	termOf := func(word string) term {
		m := fieldMatcher{field: word, anyCase: true}
		if strings.Contains(word, "=") {
			m = fieldMatcher{metadata: []string{strings.ToLower(word)}, anyCase: true}
		} else if !text.IsPattern(word) {
			m.field = "*" + word + "*"
		}
		return term{m, s.mayHave(now, m)}
	}
	if len(strings.Fields(string(q))) > maxConditions { // as a label's value may have
		return [][]term{{termOf(string(q))}}
	}
	var words []term
	for word := range strings.FieldsSeq(string(q)) {
		words = append(words, termOf(word))
	}
	if len(words) < 2 {
		return [][]term{words}
	}
	return [][]term{{termOf(string(q))}, words}
}

// FoundStream is a stream that a search has found, with what matched.
type FoundStream struct {
	state.Visible
	ByName bool
	// ByLabels has each label as KEY=VALUE.
	ByLabels []string
	// ByBranches are the first live branches that match, apart from the default one.
	ByBranches []string
	// Fields are the first that match in the default branch's head, and MoreFields counts the others.
	Fields     []FoundField
	MoreFields int
}

// mostShown bounds the fields and the branches of a [FoundStream].
const mostShown = 5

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
	search := streamSearch{now: now, caller: caller, readings: s.readings(now, query)}
	for stream := range searchable(caller, "*", now.Streams("", p.From)) {
		if search.work.spent() {
			p.StopAt(stream.Name)
			break
		}
		found, err := search.match(ctx, stream)
		if err != nil {
			return p.List, err
		}
		if found != nil && !p.Add(*found, stream.Name, stream.Bytes()) {
			break
		}
	}
	return p.List, nil
}

// A streamSearch fills one page.
type streamSearch struct {
	now      *feed.Snapshot
	caller   *auth.Caller
	readings [][]term
	work     pageWork
}

// match returns nil if the stream fits no reading of the query.
func (s *streamSearch) match(ctx context.Context, stream state.Visible) (*FoundStream, error) {
	for _, terms := range s.readings {
		if found, err := s.matchAll(ctx, stream, terms); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

func (s *streamSearch) matchAll(ctx context.Context, stream state.Visible, terms []term) (*FoundStream, error) {
	found := &FoundStream{Visible: stream}
	var fields []FoundField
	for _, t := range terms {
		s.work.addStream()
		byName := t.field != "" && t.matchesText(stream.Name)
		labels, branches := t.labelsOf(stream), s.branchesOf(stream, t)
		byFields, err := s.fieldsOf(ctx, stream, t)
		if err != nil || !byName && len(labels)+len(branches)+len(byFields) == 0 {
			return nil, err
		}
		found.ByName = found.ByName || byName
		found.ByLabels = append(found.ByLabels, labels...)
		found.ByBranches = append(found.ByBranches, branches...)
		fields = append(fields, byFields...)
	}
	found.ByLabels = slices.Compact(slices.Sorted(slices.Values(found.ByLabels)))
	found.ByBranches = slices.Compact(slices.Sorted(slices.Values(found.ByBranches)))
	found.addFields(fields)
	return found, nil
}

// addFields counts a field once, though several terms have found it.
func (f *FoundStream) addFields(fields []FoundField) {
	seen := map[string]bool{}
	for _, field := range fields {
		switch {
		case seen[field.Path]:
		case len(f.Fields) < mostShown:
			f.Fields = append(f.Fields, field)
		default:
			f.MoreFields++
		}
		seen[field.Path] = true
	}
}

func (t term) labelsOf(stream state.Visible) (labels []string) {
	for _, label := range labelPairs(stream.Labels) {
		if t.field != "" && t.matchesText(label.value) || t.field == "" && label.inLowerCase().meets(t.metadata[0]) {
			labels = append(labels, label.String())
		}
	}
	return labels
}

func (s *streamSearch) branchesOf(stream state.Visible, t term) (names []string) {
	for branch := range stream.BranchesFrom("", "", false) {
		s.work += pageWork(len(branch.Name))
		if t.field != "" && branch.Name != stream.DefaultBranch && len(names) < mostShown && t.matchesText(branch.Name) {
			names = append(names, branch.Name)
		}
	}
	return names
}

// fieldsOf returns what matches in the default branch's head.
func (s *streamSearch) fieldsOf(ctx context.Context, stream state.Visible, t term) (fields []FoundField, _ error) {
	branch := stream.Branch(stream.DefaultBranch)
	if branch == nil || !t.mayHaveField(stream.Name) {
		return nil, nil
	}
	head, err := stateIn(s.now, s.caller, stream.Name).Version(ctx, branch, 0)
	if err := fault.First(err, ctx.Err()); err != nil {
		return nil, err
	}
	s.work.addHead(head)
	for _, field := range t.find(head, 0) {
		fields = append(fields, field)
	}
	return fields, nil
}
