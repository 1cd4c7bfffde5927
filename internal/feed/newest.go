package feed

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// newest keeps the bodies that came last, up to a budget in bytes. The other caches go by
// popularity, and would turn a newcomer away.
type newest struct {
	mu           sync.Mutex
	bodies       *simplelru.LRU[schema.Fingerprint, model.Body]
	size, budget uint64
}

func newNewest(budget uint64) *newest {
	bodies, _ := simplelru.NewLRU[schema.Fingerprint, model.Body](math.MaxInt, nil) // it fails only for a size below 1
	return &newest{bodies: bodies, budget: budget}
}

func bodyBytes(body model.Body) uint64 { return uint64(cap(body.Canonical)) + entryOverhead }

func (n *newest) put(body model.Body) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, known := n.bodies.Get(body.Fingerprint); known {
		return
	}
	n.bodies.Add(body.Fingerprint, body)
	n.size += bodyBytes(body)
	for n.size > n.budget {
		_, oldest, _ := n.bodies.RemoveOldest()
		n.size -= bodyBytes(oldest)
	}
}

func (n *newest) get(fingerprint schema.Fingerprint) (model.Body, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.bodies.Peek(fingerprint)
}

func (n *newest) bytes() uint64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.size
}
