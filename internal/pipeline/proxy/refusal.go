package proxy

import (
	"context"
	"fmt"
	"strings"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// maxFindingsShown keeps a refusal short enough to read in a producer's log.
const maxFindingsShown = 10

// A refusal says why a schema gets no id, and what to do.
type refusal struct {
	rule, message, advice string
	// proposal, unless 0, is the one that would let it through.
	proposal int64
}

func (r *refusal) Error() string {
	message := r.rule + ": " + text.Shorten(r.message, 4000)
	if r.advice != "" {
		message += ". " + r.advice
	}
	return message
}

// refusalOf describes the findings that are more than warnings. There must be one.
func refusalOf(findings schema.Findings) *refusal {
	r := new(refusal)
	var parts []string
	for _, f := range findings {
		switch {
		case f.Severity == schema.Warning, len(parts) > maxFindingsShown:
		case len(parts) == maxFindingsShown:
			parts = append(parts, "and more")
		case len(parts) == 0:
			r.rule = f.Rule
			parts = append(parts, describe(f))
		default:
			parts = append(parts, f.Rule+": "+describe(f))
		}
	}
	r.message = strings.Join(parts, "; ")
	return r
}

func describe(f schema.Finding) string {
	if f.Path == "" {
		return f.Message
	}
	return "at " + f.Path + ", " + f.Message
}

// refuse returns a refusal that no proposal can pass. A caller whom the upstream turns away gets that
// answer, and so learns nothing of the stream.
func (c *call) refuse(ctx context.Context, rule, message string) error {
	if _, err := c.latest(ctx, c.subject); err != nil {
		return err
	}
	return &refusal{rule: rule, message: message}
}

// adviceOn says what a proposal means for the producer.
func (c *call) adviceOn(p *pb.Proposal) string { return c.adviceOnChange(p, p.GetAwaitedKey() != "") }

// adviceOnChange is [call.adviceOn] for a proposal that is known to be of a key, or not. The proxy never lands one that is.
func (c *call) adviceOnChange(p *pb.Proposal, isOfKey bool) string {
	const stopped = "The producer has stopped, and a connector for all its tables. "
	ifUndone := ". " + c.wayPast("If the migration has been undone, reject the proposal")
	rekey := fmt.Sprintf("'registry topic rekey %s --to TOPIC --proposal %d' moves the rows to a new topic", c.branch(), p.GetId())
	switch {
	case p.GetState() == pb.ProposalState_PROPOSAL_STATE_REJECTED:
		return fmt.Sprintf("It was proposed as proposal %d, which %s rejected: %s. %s", p.GetId(), p.GetCloser(), text.Quote(p.GetCloseReason()), c.wayPast("Undo the migration"))
	case !isOfKey:
		return stopped + fmt.Sprintf("The change waits as proposal %d: see 'registry proposal show %[1]d', and start the producer again once that is approved", p.GetId()) + ifUndone
	case p.GetState() == pb.ProposalState_PROPOSAL_STATE_APPROVED:
		return stopped + fmt.Sprintf("The change is approved, as proposal %d, and %s", p.GetId(), rekey) + ifUndone
	}
	return stopped + fmt.Sprintf("The change waits as proposal %d. Once that is approved, %s", p.GetId(), rekey) + ifUndone
}

// wayPast names the way past records that are in a connector's log, and that the stream is not to have.
func (c *call) wayPast(when string) string {
	return fmt.Sprintf("%s: 'registry topic rekey %s --to TOPIC --snapshot', with --connect and --source, then gets a connector past its records", when, c.branch())
}

func (c *call) branch() client.Ref {
	return client.Ref{Stream: c.stream.Ref.Stream, Branch: c.stream.Ref.Branch}
}
