package change

import (
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
)

// An approval says that a key may change. It does not make that harmless: in the topic that has the old keys,
// the new ones would part from them. So such a change lands only where its caller says its records go.

// A Destination says where the records of a new epoch go. The zero value leaves them where they are.
type Destination struct {
	// Place, unless blank, is the epoch's whole place, which has a new topic.
	Place compat.Place
	// InPlace says that the present topic has been emptied, and so can take another key.
	InPlace bool
}

// CheckForm returns an error if an argument is malformed.
func (d Destination) CheckForm() error {
	switch {
	case d.Place.IsZero():
		return nil
	case d.InPlace:
		return fault.Invalid("in_place", "and a place cannot both be given")
	case d.Place.Topic == "":
		return fault.Invalid("place.topic", "is required")
	case d.Place.TakesAnySchema && !d.Place.IsFilling:
		return fault.Invalid("place.takes_any_schema", "needs a filling_topic")
	}
	return checkPlace(d.Place)
}

// A RekeyError refuses a change that would split a topic's keys.
type RekeyError struct {
	error
	// Verdict is the gate's, which has let the change pass. Its proposal, unless 0, is approved.
	Verdict Verdict
}

func (e *RekeyError) Unwrap() error { return e.error }

// A placing is the part of a plan that lets its new head have another place.
type placing struct {
	// before is the branch's place now, and after is the one that the plan writes.
	before compat.Place
	after  *compat.Place
	// splitsKeys is set if producers are known to be writing another key to the topic than they will.
	splitsKeys bool
}

// sendTo gives the plan, which has passed the gate, its destination.
func (p *Plan) sendTo(d Destination, granted grant, verdict Verdict) error {
	isGiven := d != Destination{}
	switch {
	case isGiven && (p.placing == nil || !granted.startsEpoch):
		return fault.Invalid("place", "and in_place are only for a change that starts an epoch")
	case p.placing == nil, d.InPlace, !isGiven && !p.placing.splitsKeys:
		return nil
	case !isGiven:
		return p.errRekey(granted, verdict)
	}
	return p.moveTo(d.Place)
}

func (p *Plan) errRekey(granted grant, verdict Verdict) error {
	ref := model.Ref{Stream: p.stream.Name, Branch: p.branch}
	if verdict.Proposal = 0; granted.proposal != nil {
		verdict.Proposal = granted.proposal.ID
	}
	markGranted(verdict.Findings, granted)
	return &RekeyError{Verdict: verdict, error: fault.New(fault.Precondition, fault.RekeyRequired,
		"%s: the new key would split the rows in %s. Once it is approved as a proposal, 'registry topic rekey %s --to TOPIC' moves them to a new topic. If that one has been emptied, add --in-place to 'reset' or 'proposal land'",
		fault.RekeyRequired, p.placing.before.Topic, ref)}
}

func (p *Plan) moveTo(place compat.Place) error {
	before := p.placing.before
	if isClaimed := place.Next.Run != "" || before.Next.Topic == place.Topic; isClaimed && place.Next.Run != before.Next.Run {
		return errSuperseded()
	}
	if place.Topic == before.Topic {
		return fault.Invalid("place.topic", "is the present one; give a new topic, or in_place")
	}
	if err := p.stream.CheckTopicFree(place.Topic); err != nil {
		return err
	}
	if place.KeyID == 0 {
		place.AwaitedKey = p.placing.after.AwaitedKey
	}
	place.Next = compat.NextTopic{}
	*p.placing.after = place.After(before)
	p.outcome.Claims = []string{place.Topic}
	return nil
}

func errSuperseded() error {
	return fault.New(fault.Outdated, "RUN_SUPERSEDED", "another run has since claimed the next topic, and only that one can go on")
}
