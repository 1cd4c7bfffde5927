package confluent

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
)

// maxNames bounds a list of subjects or versions. It is high because Confluent has no bound on these,
// and so most clients never ask for a second page.
const maxNames = 1_000_000

// A window is the part of a list that a request asks for.
type window struct{ offset, limit int }

// window reads offset and limit. As in Confluent, a limit that is not from 1 to most means most.
func (r request) window(most int) (window, error) {
	offset, err := r.number("offset")
	if err != nil {
		return window{}, err
	}
	if offset < 0 {
		return window{}, errorf(codeBadRequest, "The offset must not be negative")
	}
	limit, err := r.number("limit")
	if limit < 1 || limit > most {
		limit = most
	}
	return window{offset, limit}, err
}

// number reads a parameter, which is 0 if it is absent.
func (r request) number(name string) (int, error) {
	given := r.URL.Query().Get(name)
	if given == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(given)
	if err != nil {
		return 0, errorf(codeBadRequest, "The %s %s is not a whole number", name, text.Quote(given))
	}
	return n, nil
}

// take appends those of a list's next items that are in the window, and moves the window past them.
func take[T any](w *window, page []T, items iter.Seq[T]) []T {
	for item := range items {
		switch {
		case w.limit == 0:
			return page
		case w.offset > 0:
			w.offset--
		default:
			page = append(page, item)
			w.limit--
		}
	}
	return page
}

// paged turns a route that gives a whole list of names or numbers into one that gives the part asked for.
func paged[T any](route func(request) (iter.Seq[T], error)) func(request) ([]T, error) {
	return func(r request) ([]T, error) {
		w, err := r.window(maxNames)
		if err != nil {
			return nil, err
		}
		items, err := route(r)
		if err != nil {
			return nil, err
		}
		return take(&w, nil, items), nil
	}
}

// A visibility says what a list shows.
type visibility struct{ live, deleted bool }

func (r request) visibility() visibility {
	only := r.flag("deletedOnly")
	return visibility{live: !only, deleted: only || r.flag("deleted")}
}

func (v visibility) shows(deleted bool) bool { return deleted && v.deleted || !deleted && v.live }

// subjectPrefix returns the prefix without a context that stands for all contexts or the default one,
// which is the only one here.
func (r request) subjectPrefix() string {
	prefix := r.URL.Query().Get("subjectPrefix")
	for _, qualifier := range []string{":*:", ":.:"} {
		if rest, ok := strings.CutPrefix(prefix, qualifier); ok {
			return rest
		}
	}
	return prefix
}

// A listedSubject has its name worked out, to be sorted by.
type listedSubject struct {
	openSubject
	name string
}

// listSubjects returns the subjects that have the request's prefix, by name.
func (a *service) listSubjects(r request, v visibility) ([]listedSubject, error) {
	branches, err := a.Registry.ReadBranches(r.Context(), r.caller)
	if err != nil {
		return nil, err
	}
	prefix := r.subjectPrefix()
	var listed []listedSubject
	for branch := range branches {
		for _, key := range []bool{true, false} {
			s := openSubject{subjectOf(branch.Stream(), branch.Name, key), branch}
			name := s.String()
			if !v.shows(s.deleted()) || !strings.HasPrefix(name, prefix) {
				continue
			}
			exists, err := s.exists(r.Context())
			if err != nil {
				return nil, err
			}
			if exists {
				listed = append(listed, listedSubject{s, name})
			}
		}
	}
	slices.SortFunc(listed, func(a, b listedSubject) int { return strings.Compare(a.name, b.name) })
	return listed, nil
}

func (a *service) subjects(r request) (iter.Seq[string], error) {
	listed, err := a.listSubjects(r, r.visibility())
	return mapped(slices.Values(listed), func(s listedSubject) string { return s.name }), err
}

// A listedVersion is a subject's version, before its schema is read.
type listedVersion struct {
	subject openSubject
	number  int32
	// ofEpoch is, for a key subject, a version of the epoch with that number.
	ofEpoch *model.Version
}

// listVersions yields a subject's versions in order. One counts as deleted if it is retracted, or its
// subject is deleted.
func (s openSubject) listVersions(ctx context.Context, v visibility) (iter.Seq[listedVersion], error) {
	if !s.key {
		return func(yield func(listedVersion) bool) {
			for before := range s.branch.Head.Number {
				number := before + 1
				if v.shows(s.deleted() || s.branch.IsRetracted(number)) && !yield(listedVersion{subject: s, number: number}) {
					return
				}
			}
		}, nil
	}
	var epochs []*model.Version
	var err error
	if v.shows(s.deleted()) {
		epochs, err = s.branch.KeyedEpochs(ctx)
	}
	return mapped(slices.Values(epochs), func(version *model.Version) listedVersion { return listedVersion{s, version.Epoch, version} }), err
}

func (a *service) versions(r request) (iter.Seq[int32], error) {
	v := r.visibility()
	s, err := a.open(r, v.deleted)
	if err != nil {
		return nil, err
	}
	listed, err := s.listVersions(r.Context(), v)
	return mapped(listed, func(version listedVersion) int32 { return version.number }), err
}

func mapped[From, To any](items iter.Seq[From], convert func(From) To) iter.Seq[To] {
	return func(yield func(To) bool) {
		for item := range items {
			if !yield(convert(item)) {
				return
			}
		}
	}
}
