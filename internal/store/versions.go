package store

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/model"
)

// A version is written and backed up with the event that made it; see events.go.

const selectVersions = `SELECT ` + eventColumns + ` FROM versions v` + joinVersionDetails

func scanVersion(r row) (*model.Version, error) {
	e, err := scanEventAnd(r)
	return e.Version, err
}

// Versions returns a branch's versions by number; unless epoch is 0, only those of that epoch.
func (s *Store) Versions(ctx context.Context, stream, branch string, epoch int32, numbers Range) ([]*model.Version, error) {
	return readAll(ctx, s, "read versions", scanVersion,
		selectVersions+` WHERE v.stream = $1 AND v.branch = $2 AND v.number BETWEEN $3 AND $4 AND $5 IN (0, v.epoch)`+
			numbers.order(`v.number`)+` LIMIT $6`,
		stream, branch, numbers.First, numbers.Last, epoch, numbers.Limit)
}

// EpochStarts returns the first version of each of a branch's epochs, in order.
func (s *Store) EpochStarts(ctx context.Context, stream, branch string) ([]*model.Version, error) {
	return readAll(ctx, s, "read epochs", scanVersion,
		selectVersions+` WHERE v.stream = $1 AND v.branch = $2 AND v.starts_epoch ORDER BY v.number`, stream, branch)
}

// newestOfBranch ends a query for the newest version of the stream $2 and its branch $3, up to the number $4.
const newestOfBranch = ` AND v.stream = $2 AND v.branch = $3 AND v.number <= $4 ORDER BY v.number DESC LIMIT 1`

// NewestWith returns the newest version of a branch, up to last, that has a schema.
func (s *Store) NewestWith(ctx context.Context, stream, branch string, body model.Body, last int32) (*model.Version, error) {
	const sql = selectVersions + ` WHERE v.schema_id = (SELECT id FROM schemas WHERE fingerprint = $1)` + newestOfBranch
	return readOne(ctx, s, "find a version by its schema", scanVersion, sql, body.Fingerprint[:], stream, branch, last)
}

// StateAt returns the events, up to a revision, that say how a branch stood at a time: the last that
// deleted or undeleted its stream, and the last that gave it a head or deleted it. Either may be missing.
//
// An event that is dated in the future was written under a wrong clock. It had happened by the time
// of any later event, of whichever stream, so a batch of such events is seen whole too.
func (s *Store) StateAt(ctx context.Context, stream, branch string, at time.Time, revision int64) ([]model.Event, error) {
	var now int64
	if err := s.read(ctx, "read the clock", s.engine.now(&now)); err != nil {
		return nil, err
	}
	const until = selectEvents + ` WHERE e.stream = $1 AND e.revision <= $3 AND (e.create_time <= $2 OR
		e.create_time > $4 AND e.revision < (SELECT revision FROM events WHERE create_time <= $2 AND revision <= $3 ORDER BY revision DESC LIMIT 1))`
	const last = ` ORDER BY e.revision DESC LIMIT 1`
	var ofStream, ofBranch []model.Event
	err := s.read(ctx, "find the head at a time",
		query(collect(&ofStream, scanEvent), until+` AND e.kind IN ($5, $6)`+last,
			stream, at.UnixMicro(), revision, now, string(model.StreamDeleted), string(model.StreamUndeleted)),
		query(collect(&ofBranch, scanEvent), until+` AND e.branch = $5 AND (e.version_number > 0 OR e.kind = $6)`+last,
			stream, at.UnixMicro(), revision, now, branch, string(model.BranchDeleted)))
	return append(ofStream, ofBranch...), err
}

// Uses returns where a schema is used, by stream, branch and number.
func (s *Store) Uses(ctx context.Context, schemaID int32) ([]model.Use, error) {
	scanUse := func(r row) (u model.Use, err error) {
		err = r.Scan(&u.Stream, &u.Branch, &u.Number, &u.Epoch, &u.AsKey)
		return u, err
	}
	return readAll(ctx, s, "find a schema's uses", scanUse, `
		SELECT stream, branch, number, epoch, FALSE FROM versions WHERE schema_id = $1
		UNION ALL
		SELECT stream, branch, number, epoch, TRUE FROM versions WHERE key_schema_id = $1 AND starts_epoch
		ORDER BY 1, 2, 3, 5`, schemaID)
}
