package feed

import (
	"sync"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// newest keeps the bodies that came last, at least half a budget's worth. A cache that goes by
// popularity would turn newcomers away.
type newest struct {
	budget uint64

	mu         sync.Mutex
	young, old generation
}

type generation struct {
	bodies map[schema.Fingerprint]model.Body
	bytes  uint64
}

func (n *newest) put(body model.Body) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.young.bodies == nil || n.young.bytes >= n.budget/2 {
		n.old, n.young = n.young, generation{bodies: map[schema.Fingerprint]model.Body{}}
	}
	if _, ok := n.young.bodies[body.Fingerprint]; !ok {
		n.young.bodies[body.Fingerprint] = body
		n.young.bytes += uint64(cap(body.Canonical)) + entryOverhead
	}
}

func (n *newest) get(fingerprint schema.Fingerprint) (body model.Body, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if body, ok = n.young.bodies[fingerprint]; !ok {
		body, ok = n.old.bodies[fingerprint]
	}
	return body, ok
}

func (n *newest) bytes() uint64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.young.bytes + n.old.bytes
}
