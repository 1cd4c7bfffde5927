package store

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/model"
)

var intoProposals = &insert{
	rank:       proposalsRank,
	into:       `proposals (id, stream, value, revision)`,
	onConflict: `ON CONFLICT (id) DO UPDATE SET value = excluded.value, revision = excluded.revision`,
}

var proposals = &table[model.Proposal, model.Proposal, model.Proposals]{
	name:  "proposal",
	level: model.ReviewLevel,
	in:    func(s *model.Stream) *model.Proposals { return &s.Proposals },
	place: func(p *model.Proposal) (string, string) { return p.Stream, model.ProposalKey(p.Number) },
	times: func(p *model.Proposal) []*time.Time { return []*time.Time{&p.CreateTime, &p.UpdateTime} },

	upsert: func(p *model.Proposal, revision int64) newRow {
		return intoProposals.row(p.Stream+" "+model.ProposalKey(p.Number),
			p.ID, p.Stream, valueColumn(p), revision)
	},
	selectAll: `SELECT r.value FROM proposals r`,
	order:     `r.id`,
	scan:      scanValue[model.Proposal],

	save:    valueOf[model.Proposal],
	restore: pointerTo[model.Proposal],
}

// PutProposal replaces one of the stream's proposals.
func (m *Mutation) PutProposal(p model.Proposal) *model.Proposal {
	if !p.Change.Place.IsZero() || p.ProducerNote != "" || p.Group != (model.Group{}) {
		m.Stream.Require(model.PlaceLevel)
	}
	return proposals.put(m, &p)
}

// OpenProposal adds a proposal to the stream. It gets its id when the mutation is committed.
func (m *Mutation) OpenProposal(p model.Proposal) *model.Proposal {
	p.Number = m.Stream.Proposals.Open.Len() + m.Stream.Proposals.Closed.Len() + 1
	m.opened = m.PutProposal(p)
	return m.opened
}

// Proposal returns a proposal, or [ErrNotFound].
func (s *Store) Proposal(ctx context.Context, id int64) (*model.Proposal, error) {
	return readOne(ctx, s, "read a proposal", proposals.scan, proposals.selectAll+` WHERE r.id = $1`, id)
}
