package store

import "github.com/streamschema/registry/internal/model"

// counters hold the position of the last event, and the last ids issued. Every write locks their one row.
type counters struct {
	tip          model.Position
	lastSchemaID int32
	// A proposal's id is the revision of the event that opened it, plus proposalOffset. To skip ids the
	// offset is raised, since revisions must stay consecutive.
	proposalOffset int64
	// lineage names the copy of the database in which the counters were last written.
	lineage lineage
}

const selectCounters = `SELECT revision, event_id, last_schema_id, proposal_offset, copy_id, timeline FROM counters`

func (c *counters) scan(r row) error {
	return r.Scan(&c.tip.Revision, &c.tip.EventID, &c.lastSchemaID, &c.proposalOffset, &c.lineage.copyID, &c.lineage.timeline)
}

func (c *counters) get() statement { return query(c.scan, selectCounters) }

func (c *counters) put() statement {
	return exec(`UPDATE counters SET revision = $1, event_id = $2, last_schema_id = $3, proposal_offset = $4, copy_id = $5, timeline = $6`,
		c.tip.Revision, c.tip.EventID, c.lastSchemaID, c.proposalOffset, c.lineage.copyID, c.lineage.timeline)
}

// lastProposalID returns the highest id that a proposal can have so far. Each event uses up one id,
// whether or not it opens a proposal.
func (c *counters) lastProposalID() int64 { return c.tip.Revision + c.proposalOffset }

type savedCounters struct {
	Tip            model.Position `json:"tip"`
	LastSchemaID   int32          `json:"lastSchemaId"`
	ProposalOffset int64          `json:"proposalOffset,omitzero"`
}

var countersSection = savedRows[savedCounters]{
	name:      "counters",
	selectAll: selectCounters,
	scan: func(r row) (savedCounters, error) {
		var c counters
		err := c.scan(r)
		return savedCounters{c.tip, c.lastSchemaID, c.proposalOffset}, err
	},
	restore: func(saved savedCounters, r *restoration) []statement {
		r.counters.tip = saved.Tip
		r.counters.lastSchemaID = saved.LastSchemaID
		r.counters.proposalOffset = saved.ProposalOffset
		return nil // they are written last, with any ids skipped
	},
}
