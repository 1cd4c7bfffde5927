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
	// Streams are those that changed. Each has only the branches that changed.
	Streams []*model.Stream
	// Events lead up to Position. When there were too many, they are the last ones.
	Events []model.Event
}

// Tip returns the position of the last event.
func (s *Store) Tip(ctx context.Context) (model.Position, error) {
	var now Counters
	err := s.use(ctx, "read the revision", reading, probeTimeout, func(ctx context.Context, c conn) error { return c.run(ctx, now.get()) })
	return now.Tip, err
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

// Since returns all that has changed after a position, as of one moment, with at most maxEvents
// events. Since the zero position, that is every stream and branch.
func (s *Store) Since(ctx context.Context, known model.Position, maxEvents int64) (*Update, error) {
	var (
		u        Update
		branches []*model.Branch
	)
	timeout := queryTimeout
	if known.Revision == 0 {
		timeout = loadTimeout
	}
	err := s.use(ctx, "follow the event log", reading, timeout, func(ctx context.Context, c conn) error {
		var (
			now   Counters
			found model.Position
		)
		if err := c.run(ctx, append(s.engine.begin(reading), now.get(), findPosition(known.Revision, &found))...); err != nil {
			return err
		}
		if found != known {
			return ErrDiverged
		}
		u.Position = now.Tip
		after := max(known.Revision, now.Tip.Revision-maxEvents)
		if err := c.run(ctx, query(collect(&u.Events, scanEvent),
			selectEvents+` WHERE e.revision > $1 AND e.revision <= $2 ORDER BY e.revision`, after, now.Tip.Revision)); err != nil {
			return err
		}
		eachStream, eachBranch := collect(&u.Streams, scanStream), collect(&branches, scanBranch)
		if after > known.Revision { // the events do not name all that changed
			return c.run(ctx,
				query(eachStream, selectStreams+` WHERE revision > $1`, known.Revision),
				query(eachBranch, selectBranches+` WHERE b.revision > $1`, known.Revision),
				exec(`COMMIT`))
		}
		var reads []statement
		for _, name := range streamsOf(u.Events) {
			reads = append(reads,
				query(eachStream, selectStreams+` WHERE name = $1`, name),
				query(eachBranch, selectBranches+` WHERE b.stream = $1 AND b.revision > $2`, name, known.Revision))
		}
		return c.run(ctx, append(reads, exec(`COMMIT`))...)
	})
	if err != nil {
		return nil, err
	}
	byName := make(map[string]*model.Stream, len(u.Streams))
	for _, stream := range u.Streams {
		byName[stream.Name] = stream
	}
	for _, branch := range branches {
		byName[branch.Head.Stream].Branches[branch.Name] = branch
	}
	return &u, nil
}

func streamsOf(events []model.Event) []string {
	names := make([]string, len(events))
	for i, e := range events {
		names[i] = e.Stream
	}
	slices.Sort(names)
	return slices.Compact(names)
}
