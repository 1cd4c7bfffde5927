package store

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/model"
)

var intoStreams = &insert{
	rank: streamsRank,
	into: `streams (name, description, labels, default_branch, create_time, update_time, delete_time, revision, event_id,
		level, writer_level, writer_revision)`,
	onConflict: `ON CONFLICT (name) DO UPDATE SET
		description = excluded.description, labels = excluded.labels, update_time = excluded.update_time,
		delete_time = excluded.delete_time, revision = excluded.revision, event_id = excluded.event_id,
		level = CASE WHEN excluded.level > streams.level THEN excluded.level ELSE streams.level END,
		writer_level = excluded.writer_level, writer_revision = excluded.writer_revision`,
}

// upsertStream states this release's level, which the fence checks; see [model.Level].
func upsertStream(s *model.Stream) newRow {
	labels, _ := json.Marshal(s.Labels, json.Deterministic(true)) // fails only on invalid UTF-8, which is refused before
	return intoStreams.row(s.Name,
		s.Name, s.Description, string(labels), s.DefaultBranch,
		s.CreateTime.UnixMicro(), s.UpdateTime.UnixMicro(), optionalMicros(s.DeleteTime), s.Position.Revision, s.Position.EventID,
		int32(s.Level), int32(model.KnownLevel), s.Position.Revision)
}

const selectStreams = `
	SELECT name, description, labels, default_branch, create_time, update_time, delete_time, revision, event_id, level FROM streams`

// scanStream returns a stream without what belongs to it.
func scanStream(r row) (*model.Stream, error) {
	var (
		s                model.Stream
		labels           string
		created, updated int64
		deleted          *int64
	)
	err := r.Scan(&s.Name, &s.Description, &labels, &s.DefaultBranch, &created, &updated, &deleted, &s.Position.Revision, &s.Position.EventID, (*int32)(&s.Level))
	if err != nil {
		return nil, err
	}
	s.CreateTime, s.UpdateTime, s.DeleteTime = timeOf(&created), timeOf(&updated), timeOf(deleted)
	if labels != "{}" {
		if err := json.Unmarshal([]byte(labels), &s.Labels); err != nil {
			return nil, fmt.Errorf("the labels of %s: %w", s.Name, err)
		}
	}
	return &s, nil
}

var streamsSection = savedRows[model.Stream]{
	name:      "stream",
	selectAll: selectStreams + ` ORDER BY name`,
	scan:      andThen(scanStream, valueOf),
	restore: func(s model.Stream, r *restoration) []statement {
		r.revisions[s.Name] = s.Position.Revision
		return []statement{upsertStream(&s).statement()}
	},
}
