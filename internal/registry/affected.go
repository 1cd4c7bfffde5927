package registry

import (
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// affected has the consumers of what a change concerns.
type affected struct {
	// all and brokenNames are names. broken has a digest of each declaration that breaks.
	all, brokenNames, broken []string
}

func (a *affected) add(c *model.Consumer, breaks bool) {
	a.all = append(a.all, c.Name)
	if breaks {
		a.brokenNames = append(a.brokenNames, c.Name)
		a.broken = append(a.broken, digest(c.Branch, c.Name, c.Owner.ID, c.Schema.String()))
	}
}

// names returns those who would break or, for a change that starts an epoch, replay.
func (a *affected) names(startsEpoch bool) []string {
	if startsEpoch {
		return a.all
	}
	return a.brokenNames
}

// allOf returns the consumers that lose a branch or, if that is empty, the whole stream.
func (s *scope) allOf(branch string) (all affected) {
	for _, c := range s.consumersOf(branch) {
		all.add(c, true)
	}
	return all
}

// judgeConsumers adds to a move's findings the consumers that it breaks, and those that must replay.
func (s *scope) judgeConsumers(ctx context.Context, m *move) (all affected, err error) {
	consumers := s.consumersOf(m.branch.Name)
	if len(consumers) == 0 {
		return all, nil
	}
	head, err := s.version(ctx, s.stream.Branches.Get(m.branch.Name), 0)
	if err != nil {
		return all, err
	}
	var (
		check  = compat.NewConsumerCheck(m.schema.Parsed, head.forCompat())
		replay compat.Roll
	)
	for _, c := range consumers {
		label := c.Name
		if c.Contact != "" {
			label += " (" + c.Contact + ")"
		}
		replay.Add(label)
		if consumerOn(head.On, c).Behind {
			all.add(c, false)
			continue
		}
		reader, err := s.unnumbered(ctx, c.Schema)
		if err != nil {
			return all, err
		}
		all.add(c, check.Add(label, reader.Parsed))
	}
	for i := range m.verdict.Findings {
		if f := &m.verdict.Findings[i]; f.Severity == schema.Gated {
			f.Message += fmt.Sprintf("; %s must replay", replay)
		}
	}
	m.verdict.Findings = append(m.verdict.Findings, check.Findings()...)
	return all, nil
}
