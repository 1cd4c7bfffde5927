package proxy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// This file tells people of what producers do, where that changes no stream.

// note records an event about the call's producer. A proxy gives each message once.
func (c *call) note(ctx context.Context, message string, findings schema.Findings, proposal int64) error {
	const most = 20
	request := &pb.NoteProducerRequest{Stream: c.stream.Ref.Stream, Branch: c.stream.Ref.Branch, ProposalId: proposal}
	var details []string
	for _, f := range findings[:min(len(findings), most)] {
		request.Warnings = append(request.Warnings, compat.IDOf(f).String())
		details = append(details, describe(f))
	}
	request.Message = text.Shorten(strings.TrimSuffix(message+": "+strings.Join(details, "; "), ": "), longestDetail)
	noted := result{outcome: "noted", subject: c.subject, detail: request.GetMessage()}
	if c.logged.Contains(noted) {
		return nil
	}
	if _, err := c.gate.client.API().NoteProducer(ctx, request); err != nil {
		return err
	}
	c.log(noted)
	return nil
}

// noteGoingBack tells of a producer that has gone back to an older version, if consumers lose by that. It is
// not refused, since a worker that was killed sends records again under the schemas that they had.
func (c *call) noteGoingBack(ctx context.Context, version int32, broken schema.Findings) error {
	if len(broken) == 0 {
		return nil
	}
	return c.note(ctx, fmt.Sprintf("A producer has gone back to version %d", version), broken, 0)
}

// noteStep tells of a new value that is not the head's.
func (c *call) noteStep(ctx context.Context, s step, findings schema.Findings) error {
	if s.isKnown {
		return nil
	}
	caused := slices.DeleteFunc(s.causedBy(findings), func(f schema.Finding) bool { return f.AgainstVersion == 0 })
	return c.note(ctx, fmt.Sprintf("A producer has registered a value that differs from version %d, which stays the head", c.stream.Ref.Number), caused, 0)
}

// A producer that is refused stops. One that asks this often within this time is dropping records and going on.
const (
	mostRepeats = 20
	repeatTime  = 10 * time.Second
)

// repeats counts the refusals of one schema since some time.
type repeats struct {
	mutex sync.Mutex
	since time.Time
	count int
}

// add counts a refusal, and reports whether there have been too many.
func (r *repeats) add(now time.Time) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if now.Sub(r.since) > repeatTime {
		r.since, r.count = now, 0
	}
	r.count++
	return r.count >= mostRepeats
}

// noteRepeats tells of a refusal that keeps coming.
func (c *call) noteRepeats(ctx context.Context, why *refusal) {
	if c.Observe || c.stream == nil {
		return
	}
	id, seen := sha256.Sum256([]byte(c.subject+"\n"+c.posted.Text)), new(repeats)
	if earlier, ok, _ := c.refusals.PeekOrAdd(id, seen); ok {
		seen = earlier
	}
	if !seen.add(time.Now()) {
		return
	}
	c.Count(string(dropping), why.rule)
	if c.kind != registrationRoute || c.checkMayWrite(ctx) != nil {
		return
	}
	dropped := schema.Finding{Rule: compat.RecordsDropped, Path: c.subject, Message: "it is refused again and again for " + why.rule + ", as under errors.tolerance=all"}
	if err := c.note(ctx, "A producer seems to be dropping records", schema.Findings{dropped}, why.proposal); err != nil {
		c.Log.WarnContext(ctx, "dropped records could not be noted", "subject", c.subject, "error", err)
	}
}

// WarnOfVeto logs a warning if the upstream has rules of its own. It asks with no credentials, so each subject is
// asked about too, with those of its first producer.
func (p *Proxy) WarnOfVeto(ctx context.Context) { p.warnOfVeto(ctx, p.Upstream.AsUser(nil), "") }

func (p *Proxy) warnOfVeto(ctx context.Context, caller upstream.Caller, subject string) {
	if isAsked, _ := p.logged.ContainsOrAdd(result{outcome: "asked", subject: subject}, struct{}{}); isAsked {
		return
	}
	if level, _ := caller.Level(ctx, subject); level != "" && level != "NONE" { // any failure shows in the calls that follow
		p.Log.WarnContext(ctx, "the upstream can refuse a change that the gate has passed, and so stop a producer; set its compatibility to NONE",
			"subject", subject, "compatibility", text.Shorten(level, 100))
	}
}
