package proxy

import (
	"context"
	"log/slog"

	"github.com/streamschema/registry/internal/text"
)

// An outcome is what came of a write.
type outcome string

const (
	// accepted is a schema that the gate and the upstream both have.
	accepted outcome = "accepted"
	// rewritten is a key that got the id of the current key.
	rewritten outcome = "rewritten"
	refused   outcome = "refused"
	// ungated is a write that the gate cannot judge.
	ungated outcome = "ungated"
	// failed is one that the upstream refused, or that could not be judged now.
	failed outcome = "failed"
	// dropping is counted beside a refusal that keeps coming.
	dropping outcome = "dropping"
	// unfinished is a call that has changed its stream or waited its turn, and must be judged again.
	unfinished outcome = "unfinished"
)

// The reasons for which a write is not gated.
const (
	administration = "administration"
	filling        = "filling"
	otherSubject   = "other_subject"
	notAvro        = "not_avro"
	notARow        = "not_a_row"
)

// A result is what the metrics and the log get for a write. Its reason is one of those above, or a rule.
type result struct {
	outcome                 outcome
	reason, subject, detail string
}

// longestDetail bounds what a line of the log quotes.
const longestDetail = 1000

// report counts a write, and logs it unless it is routine or the same was logged before.
func (p *Proxy) report(res result) {
	if p.Observe && res.outcome == refused {
		res.outcome = "would_refuse"
	}
	p.Count(string(res.outcome), res.reason)
	if res.outcome != accepted && res.outcome != failed {
		p.log(res)
	}
}

func (p *Proxy) log(res result) {
	res.subject, res.detail = text.Shorten(res.subject, 300), text.Shorten(res.detail, longestDetail)
	if before, _ := p.logged.ContainsOrAdd(res, struct{}{}); !before {
		p.Log.Log(context.Background(), slog.LevelWarn, "write", "outcome", res.outcome, "reason", res.reason, "subject", res.subject, "detail", res.detail)
	}
}
