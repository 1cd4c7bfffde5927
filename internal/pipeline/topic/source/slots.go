package source

import "context"

const selectPosition = `SELECT (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - '0/0')::bigint`

// Sending is how far a database has sent its log to connectors. Which of them feeds a topic is not known, so it is that of the furthest.
type Sending struct {
	// IsStandby is set if the database may itself be behind the topic.
	IsStandby bool
	// IsKnown is false if there is no slot, or the user may not see how far a running connector is.
	IsKnown  bool
	Position int64
	// Idle names the slots that no connector is reading.
	Idle []string
}

const selectSending = `
	SELECT pg_is_in_recovery(), count(*) > 0 AND count(*) = count(position), COALESCE(max(position - '0/0'), 0)::bigint,
		COALESCE(array_agg(slot_name::text ORDER BY slot_name) FILTER (WHERE NOT active), '{}')
	FROM (
		SELECT slot_name, active, CASE WHEN active THEN sent_lsn ELSE confirmed_flush_lsn END AS position
		FROM pg_replication_slots LEFT JOIN pg_stat_replication ON pid = active_pid WHERE database = current_database()) slots`

// Sending returns how far it is now.
func (d *Database) Sending(ctx context.Context) (s Sending, err error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	err = d.conn.QueryRow(ctx, selectSending).Scan(&s.IsStandby, &s.IsKnown, &s.Position, &s.Idle)
	return s, err
}

// IsBehind reports whether every connector is known not to have been sent the log up to a position.
func (s Sending) IsBehind(position int64) bool { return s.IsKnown && s.Position < position }
