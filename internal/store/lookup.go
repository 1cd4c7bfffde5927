package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// NewestEpochWithKey returns the first version of a branch's newest epoch, up to the version last, that
// has a key schema.
func (s *Store) NewestEpochWithKey(ctx context.Context, stream, branch string, key model.Body, last int32) (*model.Version, error) {
	const sql = selectVersions + ` WHERE v.key_schema_id = (SELECT id FROM schemas WHERE fingerprint = $1) AND v.starts_epoch` + newestOfBranch
	return readOne(ctx, s, "find an epoch by its key schema", scanVersion, sql, key.Fingerprint[:], stream, branch, last)
}

// SchemaIDByFingerprint returns the lowest id of a schema whose fingerprint starts with prefix.
func (s *Store) SchemaIDByFingerprint(ctx context.Context, prefix []byte) (int32, error) {
	last := slices.Concat(prefix, bytes.Repeat([]byte{0xFF}, len(schema.Fingerprint{})))
	scanID := func(r row) (id int32, err error) {
		err = r.Scan(&id)
		return id, err
	}
	// With ORDER BY id LIMIT 1, a planner may walk the ids and not the fingerprints.
	ids, err := readAll(ctx, s, "find a schema by its fingerprint", scanID, `SELECT id FROM schemas WHERE fingerprint BETWEEN $1 AND $2`, prefix, last)
	if err != nil {
		return 0, err
	}
	if len(ids) == 0 {
		return 0, ErrNotFound
	}
	return slices.Min(ids), nil
}
