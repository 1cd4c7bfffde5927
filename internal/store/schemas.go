package store

import (
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/model"
)

var intoSchemas = &insert{
	rank: schemasRank,
	into: `schemas (id, fingerprint, canonical)`,
}

func insertSchema(id int32, body model.Body) newRow {
	return intoSchemas.row("", id, body.Fingerprint[:], body.Canonical)
}

// Schemas returns the schemas with these ids, in the same order.
func (s *Store) Schemas(ctx context.Context, ids ...int32) ([]model.Body, error) {
	bodies := make([]model.Body, 0, len(ids))
	reads := make([]statement, len(ids))
	for i, id := range ids {
		reads[i] = query(collect(&bodies, scanBody), `SELECT fingerprint, canonical FROM schemas WHERE id = $1`, id)
	}
	if err := s.read(ctx, "read schemas", reads...); err != nil {
		return nil, err
	}
	if len(bodies) < len(ids) {
		return nil, fmt.Errorf("read schemas %v: %w", ids, ErrNotFound)
	}
	return bodies, nil
}

func scanBody(r row) (model.Body, error) {
	var (
		body        model.Body
		fingerprint []byte
	)
	err := r.Scan(&fingerprint, &body.Canonical)
	copy(body.Fingerprint[:], fingerprint)
	return body, err
}

type savedSchema struct {
	ID        int32  `json:"id"`
	Canonical string `json:"canonical"`
}

var schemasSection = savedRows[savedSchema]{
	name:      "schema",
	selectAll: `SELECT id, canonical FROM schemas ORDER BY id`,
	scan: func(r row) (savedSchema, error) {
		var (
			id        int32
			canonical []byte
		)
		err := r.Scan(&id, &canonical)
		return savedSchema{id, string(canonical)}, err
	},
	restore: func(s savedSchema, r *restoration) []statement {
		r.pendingBytes += len(s.Canonical)
		return []statement{insertSchema(s.ID, model.NewBody([]byte(s.Canonical))).statement()}
	},
}
