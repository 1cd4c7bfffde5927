package store

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/model"
)

// This file maps the model to rows and back.

const putStreamSQL = `
	INSERT INTO streams (name, description, labels, default_branch, create_time, update_time, delete_time, revision, event_id)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
	ON CONFLICT (name) DO UPDATE SET
		description = excluded.description, labels = excluded.labels, update_time = excluded.update_time,
		delete_time = excluded.delete_time, revision = excluded.revision, event_id = excluded.event_id`

func putStream(s *model.Stream) statement {
	labels, _ := json.Marshal(s.Labels, json.Deterministic(true)) // fails only on invalid UTF-8, which is refused before
	return exec(putStreamSQL, s.Name, s.Description, string(labels), s.DefaultBranch,
		s.CreateTime.UnixMicro(), s.UpdateTime.UnixMicro(), optionalMicros(s.DeleteTime), s.Position.Revision, s.Position.EventID)
}

const selectStreams = `
	SELECT name, description, labels, default_branch, create_time, update_time, delete_time, revision, event_id FROM streams`

func scanStream(r row) (*model.Stream, error) {
	var (
		s                = &model.Stream{Branches: map[string]*model.Branch{}}
		labels           string
		created, updated int64
		deleted          *int64
	)
	err := r.Scan(&s.Name, &s.Description, &labels, &s.DefaultBranch, &created, &updated, &deleted, &s.Position.Revision, &s.Position.EventID)
	if err != nil {
		return nil, err
	}
	s.CreateTime, s.UpdateTime, s.DeleteTime = timeOf(&created), timeOf(&updated), timeOf(deleted)
	if labels != "{}" {
		if err := json.Unmarshal([]byte(labels), &s.Labels); err != nil {
			return nil, fmt.Errorf("the labels of %s: %w", s.Name, err)
		}
	}
	return s, nil
}

const putBranchSQL = `
	INSERT INTO branches (stream, name, mode, parent, parent_version, base_parent_version, base_child_version, base_is_child,
		first_version, epoch_start, head, create_time, delete_time, revision)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
	ON CONFLICT (stream, name) DO UPDATE SET
		mode = excluded.mode, parent = excluded.parent, parent_version = excluded.parent_version,
		base_parent_version = excluded.base_parent_version, base_child_version = excluded.base_child_version,
		base_is_child = excluded.base_is_child, first_version = excluded.first_version, epoch_start = excluded.epoch_start, head = excluded.head,
		create_time = excluded.create_time, delete_time = excluded.delete_time, revision = excluded.revision`

func putBranch(b *model.Branch, revision int64) statement {
	return exec(putBranchSQL, b.Head.Stream, b.Name, string(b.Mode), b.Parent, b.ParentVersion,
		b.Base.ParentVersion, b.Base.ChildVersion, b.Base.IsChild, b.FirstVersion, b.EpochStart, b.Head.Number,
		b.CreateTime.UnixMicro(), optionalMicros(b.DeleteTime), revision)
}

const selectBranches = `
	SELECT ` + eventColumns + `, b.mode, b.parent, b.parent_version, b.base_parent_version, b.base_child_version, b.base_is_child,
		b.first_version, b.epoch_start, b.create_time, b.delete_time
	FROM branches b
	JOIN versions v ON v.stream = b.stream AND v.branch = b.name AND v.number = b.head` + joinVersionDetails

func scanBranch(r row) (*model.Branch, error) {
	var (
		b       model.Branch
		created int64
		deleted *int64
	)
	head, err := scanEventAnd(r, (*string)(&b.Mode), &b.Parent, &b.ParentVersion,
		&b.Base.ParentVersion, &b.Base.ChildVersion, &b.Base.IsChild, &b.FirstVersion, &b.EpochStart, &created, &deleted)
	b.Name, b.Head, b.CreateTime, b.DeleteTime = head.Branch, head.Version, timeOf(&created), timeOf(deleted)
	return &b, err
}

// insertEvent returns the statements that store an event and its version.
func insertEvent(e model.Event) []statement {
	var number int32
	if e.Version != nil {
		number = e.Version.Number
	}
	statements := []statement{exec(`
		INSERT INTO events (revision, event_id, kind, stream, branch, version_number,
			author, message, reason, acknowledged, source_branch, source_version, create_time)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		e.Revision, e.EventID, string(e.Kind), e.Stream, e.Branch, number,
		e.Author, e.Message, e.Reason, strings.Join(e.Acknowledged, ","), e.SourceBranch, e.SourceVersion, e.Time.UnixMicro())}
	if v := e.Version; v != nil {
		statements = append(statements, exec(`
			INSERT INTO versions (stream, branch, number, epoch, starts_epoch, schema_id, key_schema_id, revision)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			v.Stream, v.Branch, v.Number, v.Epoch, v.StartsEpoch, v.SchemaID, v.KeySchemaID, e.Revision))
	}
	return statements
}

const (
	eventColumns = `
		e.revision, e.event_id, e.kind, e.stream, e.branch, e.version_number,
		e.author, e.message, e.reason, e.acknowledged, e.source_branch, e.source_version, e.create_time,
		COALESCE(v.epoch, 0), COALESCE(v.starts_epoch, FALSE), COALESCE(v.schema_id, 0), COALESCE(v.key_schema_id, 0), s.fingerprint`
	joinVersionDetails = `
		JOIN events e ON e.revision = v.revision
		JOIN schemas s ON s.id = v.schema_id`
	selectVersions = `SELECT ` + eventColumns + ` FROM versions v` + joinVersionDetails
	selectEvents   = `SELECT ` + eventColumns + ` FROM events e
		LEFT JOIN versions v ON v.stream = e.stream AND v.branch = e.branch AND v.number = e.version_number
		LEFT JOIN schemas s ON s.id = v.schema_id`
)

func scanEvent(r row) (model.Event, error) { return scanEventAnd(r) }

func scanVersion(r row) (*model.Version, error) {
	e, err := scanEventAnd(r)
	return e.Version, err
}

// scanEventAnd scans eventColumns, and the columns after them into more.
func scanEventAnd(r row, more ...any) (model.Event, error) {
	var (
		e            model.Event
		v            model.Version
		acknowledged string
		created      int64
		fingerprint  []byte
	)
	if err := r.Scan(append([]any{
		&e.Revision, &e.EventID, (*string)(&e.Kind), &e.Stream, &e.Branch, &v.Number,
		&e.Author, &e.Message, &e.Reason, &acknowledged, &e.SourceBranch, &e.SourceVersion, &created,
		&v.Epoch, &v.StartsEpoch, &v.SchemaID, &v.KeySchemaID, &fingerprint,
	}, more...)...); err != nil {
		return model.Event{}, err
	}
	e.Time = timeOf(&created)
	if acknowledged != "" {
		e.Acknowledged = strings.Split(acknowledged, ",")
	}
	if v.Number > 0 {
		copy(v.Fingerprint[:], fingerprint)
		e.Attach(&v)
	}
	return e, nil
}

func insertSchema(id int32, body model.Body) statement {
	return exec(`INSERT INTO schemas (id, fingerprint, canonical) VALUES ($1, $2, $3)`, id, body.Fingerprint[:], body.Canonical)
}

// Counters are the last event and the last schema id.
type Counters struct {
	Tip          model.Position
	LastSchemaID int32
}

func (c *Counters) get() statement {
	return query(into(&c.Tip.Revision, &c.Tip.EventID, &c.LastSchemaID), `SELECT revision, event_id, last_schema_id FROM counters`)
}

func (c *Counters) put() statement {
	return exec(`UPDATE counters SET revision = $1, event_id = $2, last_schema_id = $3`, c.Tip.Revision, c.Tip.EventID, c.LastSchemaID)
}

func optionalMicros(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMicro())
}

func timeOf(micros *int64) time.Time {
	if micros == nil {
		return time.Time{}
	}
	return time.UnixMicro(*micros).UTC()
}
