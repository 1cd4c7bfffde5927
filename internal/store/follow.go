package store

import (
	"context"
	"errors"
	"slices"

	"github.com/streamschema/registry/internal/model"
)

// ErrDiverged is returned for a position that is not in the log. The database has been restored
// or has failed over since, or it is another database.
var ErrDiverged = errors.New("the event log has diverged")

// Update is how the registry stands at one position, or how it differs there from an earlier one.
type Update struct {
	Position model.Position
	// Streams are those that changed. Of what belongs to one, it has only what changed; see [Complete].
	Streams []*model.Stream
	// Events lead up to Position. When there were too many, they are the last ones.
	Events []model.Event
}

// Tip returns the position of the last event.
func (s *Store) Tip(ctx context.Context) (model.Position, error) {
	var now counters
	err := s.use(ctx, "read the revision", reading, probeTimeout, func(ctx context.Context, c conn) error { return c.run(ctx, now.get()) })
	s.seen.note(now)
	return now.tip, err
}

// Contains returns [ErrDiverged] unless a position is in the log.
func (s *Store) Contains(ctx context.Context, p model.Position) error {
	var found model.Position
	if err := s.read(ctx, "find an event", findPosition(p.Revision, &found)); err != nil {
		return err
	}
	if found != p {
		return ErrDiverged
	}
	return nil
}

func findPosition(revision int64, found *model.Position) statement {
	return query(into(&found.Revision, &found.EventID), `SELECT revision, event_id FROM events WHERE revision = $1`, revision)
}

// Complete returns a stream of an [Update] together with what has not changed since its earlier state.
func Complete(changed, earlier *model.Stream) *model.Stream {
	whole := *changed
	for _, r := range resources {
		r.inherit(&whole, earlier)
	}
	return &whole
}

// Since returns all that has changed after a position, as of one moment, with at most maxEvents
// events. Since the zero position, that is everything.
func (s *Store) Since(ctx context.Context, known model.Position, maxEvents int64) (*Update, error) {
	var u Update
	timeout := queryTimeout
	if known.Revision == 0 {
		timeout = loadTimeout
	}
	err := s.use(ctx, "follow the event log", reading, timeout, func(ctx context.Context, c conn) error {
		var (
			now   counters
			found model.Position
		)
		if err := c.run(ctx, append(s.engine.begin(reading), now.get(), findPosition(known.Revision, &found))...); err != nil {
			return err
		}
		if found != known {
			return ErrDiverged
		}
		s.seen.note(now)
		u.Position = now.tip
		after := max(known.Revision, now.tip.Revision-maxEvents)
		if err := c.run(ctx, query(collect(&u.Events, scanEvent),
			selectEvents+` WHERE e.revision > $1 AND e.revision <= $2 ORDER BY e.revision`, after, now.tip.Revision)); err != nil {
			return err
		}
		return c.run(ctx, append(u.readStreams(known.Revision, after == known.Revision), exec(`COMMIT`))...)
	})
	if err != nil {
		return nil, err
	}
	return &u, nil
}

// readStreams returns the statements that read what has changed after a revision. If the update has
// all the events since, they name the streams, and no table has to be scanned.
func (u *Update) readStreams(revision int64, hasAllEvents bool) []statement {
	byName := map[string]*model.Stream{}
	eachStream := func(r row) error {
		stream, err := scanStream(r)
		if err == nil {
			u.Streams = append(u.Streams, stream)
			byName[stream.Name] = stream
		}
		return err
	}
	if !hasAllEvents {
		reads := []statement{query(eachStream, selectStreams+` WHERE revision > $1`, revision)}
		for _, r := range resources {
			reads = append(reads, r.load(byName, `r.revision > $1`, revision))
		}
		return reads
	}
	var reads []statement
	names := each(u.Events, func(e model.Event) string { return e.Stream })
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		reads = append(reads, query(eachStream, selectStreams+` WHERE name = $1`, name))
		for _, r := range resources {
			reads = append(reads, r.load(byName, `r.stream = $1 AND r.revision > $2`, name, revision))
		}
	}
	return reads
}
