package store

import (
	"time"

	"github.com/streamschema/registry/internal/model"
)

var intoConsumers = &insert{
	rank:       consumersRank,
	into:       `consumers (stream, branch, name, value, revision)`,
	onConflict: `ON CONFLICT (stream, branch, name) DO UPDATE SET value = excluded.value, revision = excluded.revision`,
}

var consumers = &table[model.Consumer, model.Consumer, model.Map[model.Consumer]]{
	name:  "consumer",
	level: model.ReviewLevel,
	in:    func(s *model.Stream) *model.Map[model.Consumer] { return &s.Consumers },
	place: func(c *model.Consumer) (string, string) { return c.Stream, model.ConsumerKey(c.Branch, c.Name) },
	times: func(c *model.Consumer) []*time.Time { return []*time.Time{&c.CreateTime, &c.UpdateTime, &c.RetireTime} },

	upsert: func(c *model.Consumer, revision int64) newRow {
		return intoConsumers.row(c.Stream+" "+model.ConsumerKey(c.Branch, c.Name),
			c.Stream, c.Branch, c.Name, valueColumn(c), revision)
	},
	selectAll: `SELECT r.value FROM consumers r`,
	order:     `r.stream, r.branch, r.name`,
	scan:      scanValue[model.Consumer],

	save:    valueOf[model.Consumer],
	restore: pointerTo[model.Consumer],
}

// PutConsumer adds a consumer to the stream, or replaces the one of that branch and name.
func (m *Mutation) PutConsumer(c model.Consumer) *model.Consumer { return consumers.put(m, &c) }
