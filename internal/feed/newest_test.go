package feed

import (
	"testing"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

func TestNewestKeepsHalfItsBudgetAtLeastAndAllAtMost(t *testing.T) {
	const size, room = 1000, 10
	n := newNewest(room * size)
	for last := range 50 {
		n.put(model.Body{Fingerprint: schema.Fingerprint{byte(last)}, Canonical: make([]byte, size-entryOverhead)})
		for i := range last + 1 {
			_, kept := n.get(schema.Fingerprint{byte(i)})
			if age := last - i; age < room/2 && !kept || age >= room && kept {
				t.Fatalf("after body %d, body %d is kept: %v", last, i, kept)
			}
		}
	}
}
