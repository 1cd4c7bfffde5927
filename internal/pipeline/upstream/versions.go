package upstream

import (
	"context"
	"fmt"
	"iter"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Version is a schema under a subject.
type Version struct {
	Schema
	Subject string `json:"subject"`
	Number  int    `json:"version,omitzero"`
	ID      int32  `json:"id"`
	GUID    string `json:"guid,omitzero"`
}

// Latest stands for a subject's last version.
const Latest = -1

// Subjects returns all subjects that the caller may see, in order.
func (c Caller) Subjects(ctx context.Context) ([]string, error) {
	subjects, err := askAll[string](ctx, c, "/subjects", "")
	if subjects == nil && err == nil {
		return nil, fmt.Errorf("%w: there is no list of subjects at %s", ErrUnreachable, c.registry.URL)
	}
	return subjects, err
}

// shortestPage is the least that a registry is known to cut a list to, unless it is asked for more.
const shortestPage = 500

// askAll returns a whole list in order, or nil if there is none. It asks for further pages until one has nothing new.
func askAll[Item string | int](ctx context.Context, c Caller, path, filter string) (all []Item, err error) {
	for query := filter; ; query = strings.TrimSuffix(fmt.Sprintf("offset=%d&limit=%d&%s", len(all), shortestPage, filter), "&") {
		page, err := ask[[]Item](ctx, c, http.MethodGet, path, query, nil)
		if page == nil {
			return all, err
		}
		had := len(all)
		all = append(*page, all...)
		slices.Sort(all)
		if all = slices.Compact(all); len(*page) < shortestPage || len(all) == had {
			return all, nil
		}
	}
}

// maxRecent is how many of a subject's versions count as recent.
const maxRecent = 20

// Recent returns a subject's last versions, newest first. Each is fetched when the loop reaches it.
func (c Caller) Recent(ctx context.Context, subject string) iter.Seq2[*Version, error] {
	return c.newest(ctx, subject, maxRecent, "")
}

// All is [Caller.Recent] for all of a subject's versions, even those that are deleted but not for good.
func (c Caller) All(ctx context.Context, subject string) iter.Seq2[*Version, error] {
	return c.newest(ctx, subject, math.MaxInt, "deleted=true")
}

// HasHadVersions reports whether [Caller.All] has any.
func (c Caller) HasHadVersions(ctx context.Context, subject string) (bool, error) {
	numbers, err := askAll[int](ctx, c, pathOf(subject)+"/versions", "deleted=true")
	return len(numbers) > 0, err
}

func (c Caller) newest(ctx context.Context, subject string, most int, filter string) iter.Seq2[*Version, error] {
	return func(yield func(*Version, error) bool) {
		numbers, err := askAll[int](ctx, c, pathOf(subject)+"/versions", filter)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, number := range slices.Backward(numbers[max(0, len(numbers)-most):]) {
			version, err := c.version(ctx, subject, number, filter)
			if version == nil && err == nil { // it has just been deleted
				continue
			}
			if !yield(version, err) {
				return
			}
		}
	}
}

// Version returns a subject's version, or nil if there is none.
func (c Caller) Version(ctx context.Context, subject string, number int) (*Version, error) {
	return c.version(ctx, subject, number, "")
}

func (c Caller) version(ctx context.Context, subject string, number int, filter string) (*Version, error) {
	name := strconv.Itoa(number)
	if number == Latest {
		name = "latest"
	}
	version, err := ask[Version](ctx, c, http.MethodGet, pathOf(subject)+"/versions/"+name, filter, nil)
	return version.unlessBorrowedFor(subject), err
}

// Find returns the subject's version that has a registration's schema, or nil.
func (c Caller) Find(ctx context.Context, r Registration) (*Version, error) {
	version, err := ask[Version](ctx, c, http.MethodPost, pathOf(r.Subject), r.Query, r.Body)
	return version.unlessBorrowedFor(r.Subject), err
}

// unlessBorrowedFor returns nil for a version from another context, where a registry looks if the default one lacks a subject.
func (v *Version) unlessBorrowedFor(subject string) *Version {
	if v != nil && strings.HasPrefix(v.Subject, ":.") && !strings.HasPrefix(v.Subject, ":.:") && !strings.HasPrefix(subject, ":.") {
		return nil
	}
	return v
}

// WithID returns a subject's version that has an id. If the subject has lost it, the version has no number,
// and if the whole registry has, it is nil.
func (c Caller) WithID(ctx context.Context, subject string, id int32) (*Version, error) {
	if latest, err := c.Version(ctx, subject, Latest); err != nil || latest != nil && latest.ID == id {
		return latest, err
	}
	for version, err := range c.Recent(ctx, subject) {
		if err != nil || version.ID == id {
			return version, err
		}
	}
	version, err := ask[Version](ctx, c, http.MethodGet, fmt.Sprint("/schemas/ids/", id), "", nil)
	if version != nil {
		version.Subject, version.ID = subject, id
	}
	return version, err
}
