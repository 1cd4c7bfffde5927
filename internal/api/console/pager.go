package console

import (
	"slices"

	"github.com/streamschema/registry/internal/registry/paging"
)

// The registry's page tokens only lead forward. So an address repeats its list's parameter, with the
// token of each page that led to it, and the last is that of the page itself.
const (
	pageSize = 50
	// longestTrail keeps an address short. Further back than this, the way back is to the first page.
	longestTrail = 16
)

// A pager has the addresses of the pages around one page of a list. Each is empty if there is none.
type pager struct {
	First, Previous, Next string
}

// page returns the page of a list that the address asks for.
func (r request) page(parameter string, size int) paging.Page {
	page := paging.Page{Size: int32(size)}
	if trail := r.URL.Query()[parameter]; len(trail) > 0 {
		page.Token = trail[len(trail)-1]
	}
	return page
}

// pager returns the links around the page that [request.page] asked for. They keep the rest of the
// address, and end in the fragment.
func (r request) pager(parameter, nextToken, fragment string) pager {
	addressOf := func(trail []string) string {
		query := r.URL.Query()
		query[parameter] = trail[max(len(trail)-longestTrail, 0):]
		return address(r.URL.EscapedPath(), query) + fragment
	}
	var p pager
	trail := r.URL.Query()[parameter]
	if len(trail) > 0 {
		p.First = addressOf(nil)
	}
	if len(trail) > 1 {
		p.Previous = addressOf(trail[:len(trail)-1])
	}
	if nextToken != "" {
		p.Next = addressOf(append(slices.Clone(trail), nextToken))
	}
	return p
}

// allPages returns a whole list.
func allPages[T any](list func(paging.Page) (paging.List[T], error)) (all []T, _ error) {
	for page := (paging.Page{Size: 1000}); ; {
		part, err := list(page)
		all = append(all, part.Items...)
		if err != nil || part.Next == "" {
			return all, err
		}
		page.Token = part.Next
	}
}
