package store

import (
	"context"

	"github.com/streamschema/registry/internal/model"
)

// NewestEpochWithKey returns the first version of a branch's newest epoch, up to the version last, that
// has a key schema.
func (s *Store) NewestEpochWithKey(ctx context.Context, stream, branch string, key model.Body, last int32) (*model.Version, error) {
	var versions []*model.Version
	err := s.read(ctx, "find an epoch by its key schema", query(collect(&versions, scanVersion),
		selectVersions+` WHERE v.key_schema_id = (SELECT id FROM schemas WHERE fingerprint = $1) AND v.starts_epoch
			AND v.stream = $2 AND v.branch = $3 AND v.number <= $4 ORDER BY v.number DESC LIMIT 1`,
		key.Fingerprint[:], stream, branch, last))
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, ErrNotFound
	}
	return versions[0], nil
}
