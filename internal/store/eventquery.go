package store

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/model"
)

// EventQuery selects events. All that is set must hold.
type EventQuery struct {
	Stream string
	// Since is included, and Until is not. A clock may have been wrong, so neither stands for a revision.
	Since, Until *time.Time
	Kinds        []model.EventKind
	Proposal     int64
	// Author is a pattern with *, and Rule was acknowledged, waived or warned of. These two may let other
	// events through as well: SQLite's LIKE ignores letter case, and a rule's id may be part of other text.
	Author, Rule string
}

// FindEvents returns the events that a query selects, by revision.
func (s *Store) FindEvents(ctx context.Context, q EventQuery, revisions Range) ([]model.Event, error) {
	var args []any
	param := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	sql := selectEvents + ` WHERE e.revision BETWEEN ` + param(revisions.First) + ` AND ` + param(revisions.Last)
	if q.Stream != "" {
		sql += ` AND e.stream = ` + param(q.Stream)
	}
	if q.Since != nil {
		sql += ` AND e.create_time >= ` + param(microsRoundedUp(*q.Since))
	}
	if q.Until != nil {
		sql += ` AND e.create_time < ` + param(microsRoundedUp(*q.Until))
	}
	if len(q.Kinds) > 0 {
		kinds := each(q.Kinds, func(kind model.EventKind) string { return param(string(kind)) })
		sql += ` AND e.kind IN (` + strings.Join(kinds, ", ") + `)`
	}
	if q.Proposal != 0 {
		sql += ` AND e.proposal = ` + param(q.Proposal)
	}
	like := func(column, pattern string) string {
		return column + ` LIKE ` + param(likePattern.Replace(pattern)) + ` ESCAPE '!'`
	}
	if q.Author != "" {
		sql += ` AND ` + like(`e.author`, q.Author)
	}
	if q.Rule != "" {
		finding := `*"` + q.Rule + ":*"
		sql += ` AND (` + like(`e.acknowledged`, "*"+q.Rule+"*") + ` OR ` + like(`e.waived`, finding) + ` OR ` + like(`e.warnings`, finding) + `)`
	}
	sql += revisions.order(`e.revision`) + ` LIMIT ` + param(revisions.Limit)
	return readAll(ctx, s, "read events", scanEvent, sql, args...)
}

// likePattern turns a pattern with * into one for LIKE, with ! as its escape character.
var likePattern = strings.NewReplacer("*", "%", "%", "!%", "_", "!_", "!", "!!")

func microsRoundedUp(t time.Time) int64 { return t.Add(time.Microsecond - 1).UnixMicro() }
