package registry

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strconv"

	"github.com/streamschema/registry/internal/store"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	// maxPageBytes bounds the free text in a page, so that it fits a stock client's 4 MiB.
	maxPageBytes = 2 << 20
)

// Page asks for part of a list. The zero value asks for the start.
type Page struct {
	Size  int32
	Token string
}

// List is part of a list. Next is the token for the rest, or empty.
type List[T any] struct {
	Items []T
	Next  string
}

// A listFilter's seal goes into its list's tokens, so that one is good for that list alone. A token
// passes between the servers of two releases during an upgrade, so a seal never changes. A new
// filter adds to it only when it is set.
type listFilter interface{ seal() string }

func (f StreamFilter) seal() string {
	return fmt.Sprintf("registry.StreamFilter{Prefix:%q, Labels:%#v, Search:\"\", ShowDeleted:%t}", f.Prefix, f.Labels, f.ShowDeleted)
}

func (f BranchFilter) seal() string {
	return fmt.Sprintf("registry.BranchFilter{Stream:%q, Prefix:%q, ShowDeleted:%t}", f.Stream, f.Prefix, f.ShowDeleted)
}

func (f VersionFilter) seal() string {
	return fmt.Sprintf("registry.VersionFilter{Stream:%q, Branch:%q, Epoch:%d, NewestFirst:%t}", f.Stream, f.Branch, f.Epoch, f.NewestFirst)
}

func (q eventQuery) seal() string {
	return fmt.Sprintf("registry.eventQuery{EventFilter:registry.EventFilter{Stream:%q, Branch:%q}, newestFirst:%t}", q.Stream, q.Branch, q.newestFirst) +
		q.audit.seal()
}

func (f ConsumerFilter) seal() string {
	return fmt.Sprintf("consumers %q %q %q", f.Stream, f.Branch, f.Field)
}

func (f ProposalFilter) seal() string {
	return fmt.Sprintf("proposals %q %q %t", f.Stream, f.Branch, f.ShowClosed)
}

// A pager fills a page. A token holds the key of the first item that did not fit, so that items
// which come and go meanwhile make no other item repeat or vanish.
type pager[T any] struct {
	List[T]
	// from is the key to start at; it is empty for the first page.
	from        string
	size, bytes int
	// filter is the filter's seal.
	filter string
}

func newPager[T any](page Page, filter listFilter) (*pager[T], error) {
	p := &pager[T]{size: min(int(page.Size), maxPageSize), filter: filter.seal()}
	if p.size == 0 {
		p.size = defaultPageSize
	}
	if page.Token != "" {
		key, ok := unseal(p.filter, page.Token)
		if !ok {
			return p, errPageToken()
		}
		p.from = string(key)
	}
	return p, checkNumber("page_size", page.Size)
}

func errPageToken() error {
	return Invalid("page_token", "is not a next_page_token of this list with these filters")
}

// add puts an item on the page, or ends the page before it and returns false.
func (p *pager[T]) add(item T, key string, bytes int) bool {
	p.bytes += bytes
	if len(p.Items) == p.size || p.bytes > maxPageBytes {
		p.stopAt(key)
		return false
	}
	p.Items = append(p.Items, item)
	return true
}

func (p *pager[T]) stopAt(key string) { p.Next = seal(p.filter, []byte(key)) }

// span returns the numbers, of 1 to last, in which to look for the page and the item after it.
func (p *pager[T]) span(last int64, newestFirst bool) (store.Range, error) {
	span := store.Range{First: 1, Last: last, NewestFirst: newestFirst, Limit: p.size + 1}
	if p.from == "" {
		return span, nil
	}
	from, err := strconv.ParseInt(p.from, 10, 64)
	if err != nil {
		return span, errPageToken()
	}
	from = max(min(from, last+1), 0)
	if newestFirst {
		span.Last = min(from, last)
	} else {
		span.First = from
	}
	return span, nil
}

// seal makes an opaque token. Its checksum catches damage and mix-ups; it is not a secret.
func seal(purpose string, content []byte) string {
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(purpose)), crc32.IEEETable, content)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(content, sum))
}

func unseal(purpose, token string) (content []byte, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(raw) <= crc32.Size {
		return nil, false
	}
	content = raw[: len(raw)-crc32.Size : len(raw)-crc32.Size]
	return content, seal(purpose, content) == token
}
