package store

import (
	"context"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// The schemas of consumers and proposals have no ids, since no record may carry one. They are found
// by their fingerprints.

var intoUnnumbered = &insert{
	rank:       unnumberedRank,
	into:       `unnumbered_schemas (fingerprint, canonical)`,
	onConflict: `ON CONFLICT DO NOTHING`,
}

func insertUnnumbered(body model.Body) newRow {
	return intoUnnumbered.row("", body.Fingerprint[:], body.Canonical)
}

// Unnumbered returns the schema of a consumer or a proposal.
func (s *Store) Unnumbered(ctx context.Context, fingerprint schema.Fingerprint) (model.Body, error) {
	return readOne(ctx, s, "read a schema", scanBody, `SELECT fingerprint, canonical FROM unnumbered_schemas WHERE fingerprint = $1`, fingerprint[:])
}

type savedUnnumbered struct {
	Canonical string `json:"canonical"`
}

var unnumberedSection = savedRows[savedUnnumbered]{
	name:      "unnumberedSchema",
	selectAll: `SELECT fingerprint, canonical FROM unnumbered_schemas ORDER BY fingerprint`,
	scan:      andThen(scanBody, func(body model.Body) savedUnnumbered { return savedUnnumbered{string(body.Canonical)} }),
	restore: func(s savedUnnumbered, r *restoration) []statement {
		r.pendingBytes += len(s.Canonical)
		return []statement{insertUnnumbered(model.NewBody([]byte(s.Canonical))).statement()}
	},
}
