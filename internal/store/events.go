package store

import (
	"errors"
	"strings"

	"github.com/streamschema/registry/internal/model"
)

var intoEvents = &insert{
	rank: eventsRank,
	into: `events (revision, event_id, kind, stream, branch, version_number,
		author, message, reason, acknowledged, source_branch, source_version, create_time, waived,
		consumers, proposal, proposer, approvers, warnings, place)`,
}

var intoVersions = &insert{
	rank: versionsRank,
	into: `versions (stream, branch, number, epoch, starts_epoch, schema_id, key_schema_id, revision)`,
}

// insertEvent returns the rows of an event and its version.
func insertEvent(e model.Event) []newRow {
	var number int32
	if e.Version != nil {
		number = e.Version.Number
	}
	rows := []newRow{intoEvents.row("",
		e.Revision, e.EventID, string(e.Kind), e.Stream, e.Branch, number,
		e.Author, e.Message, e.Reason, strings.Join(e.Acknowledged, ","), e.SourceBranch, e.SourceVersion, e.Time.UnixMicro(), listColumn(e.Waived),
		listColumn(e.Consumers), e.Proposal, e.Proposer, listColumn(e.Approvers), listColumn(e.Warnings), placeColumn(e.Place))}
	if v := e.Version; v != nil {
		rows = append(rows, intoVersions.row("",
			e.Stream, e.Branch, v.Number, v.Epoch, v.StartsEpoch, v.SchemaID, v.KeySchemaID, e.Revision))
	}
	return rows
}

const (
	eventColumns = `
		e.revision, e.event_id, e.kind, e.stream, e.branch, e.version_number,
		e.author, e.message, e.reason, e.acknowledged, e.source_branch, e.source_version, e.create_time, e.waived,
		e.consumers, e.proposal, e.proposer, e.approvers, e.warnings, e.place,
		COALESCE(v.epoch, 0), COALESCE(v.starts_epoch, FALSE), COALESCE(v.schema_id, 0), COALESCE(v.key_schema_id, 0), s.fingerprint`
	joinVersionDetails = `
		JOIN events e ON e.revision = v.revision
		JOIN schemas s ON s.id = v.schema_id`
	selectEvents = `SELECT ` + eventColumns + ` FROM events e
		LEFT JOIN versions v ON v.stream = e.stream AND v.branch = e.branch AND v.number = e.version_number
		LEFT JOIN schemas s ON s.id = v.schema_id`
)

func scanEvent(r row) (model.Event, error) { return scanEventAnd(r) }

// scanEventAnd scans eventColumns, and the columns after them into more.
func scanEventAnd(r row, more ...any) (model.Event, error) {
	var (
		e            model.Event
		v            model.Version
		acknowledged string
		waived       string
		warnings     string
		approvers    string
		consumers    string
		place        string
		created      int64
		fingerprint  []byte
	)
	if err := r.Scan(append([]any{
		&e.Revision, &e.EventID, (*string)(&e.Kind), &e.Stream, &e.Branch, &v.Number,
		&e.Author, &e.Message, &e.Reason, &acknowledged, &e.SourceBranch, &e.SourceVersion, &created, &waived,
		&consumers, &e.Proposal, &e.Proposer, &approvers, &warnings, &place,
		&v.Epoch, &v.StartsEpoch, &v.SchemaID, &v.KeySchemaID, &fingerprint,
	}, more...)...); err != nil {
		return model.Event{}, err
	}
	if err := errors.Join(
		parseList(waived, &e.Waived), parseList(warnings, &e.Warnings),
		parseList(consumers, &e.Consumers), parseList(approvers, &e.Approvers), parsePlace(place, &e.Place),
	); err != nil {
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

var eventsSection = savedRows[model.Event]{
	name:      "event",
	selectAll: selectEvents + ` ORDER BY e.revision`,
	scan:      scanEvent,
	restore:   func(e model.Event, _ *restoration) []statement { return pack(insertEvent(e), 1) },
}
