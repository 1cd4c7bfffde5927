package model

import (
	"iter"
	"strconv"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/schema"
)

// Proposal is a change that waits for admins to approve it.
type Proposal struct {
	// ID is unique among all streams, and the store fills it in. Number counts the
	// stream's proposals from 1.
	ID     int64  `json:"id"`
	Number int    `json:"number"`
	Stream string `json:"stream"`
	Change Change `json:"change"`
	Group  Group  `json:"group,omitzero"`
	// Binding is what its approvals hold for.
	Binding Binding `json:"binding"`
	// Findings are the gravest of those that the gate had, and Consumers the names of the first
	// of those who are affected.
	Findings        schema.Findings `json:"findings,omitempty"`
	OmittedFindings int32           `json:"omittedFindings,omitzero"`
	Consumers       []string        `json:"consumers,omitempty"`

	Proposer  Person        `json:"proposer"`
	Reason    string        `json:"reason"`
	Approvers []Approval    `json:"approvers,omitempty"`
	State     ProposalState `json:"state"`
	// Closer and CloseReason say who took it out of the state Open, and why.
	Closer      string    `json:"closer,omitzero"`
	CloseReason string    `json:"closeReason,omitzero"`
	CreateTime  time.Time `json:"createTime"`
	UpdateTime  time.Time `json:"updateTime"`
	// ProducerNote is the last that was said of a producer who waits for it. Approvals do not depend on it.
	ProducerNote string `json:"producerNote,omitzero"`
}

// ApproverNames returns the names of those who have approved it.
func (p *Proposal) ApproverNames() (names []string) {
	for _, approver := range p.Approvers {
		names = append(names, approver.Name)
	}
	return names
}

// Group ties together the proposals of one migration. It is zero for a proposal that stands alone.
type Group struct {
	ID string `json:"id"`
	// Size is how many branches have a proposal in it, once all are opened.
	Size int32 `json:"size"`
}

// Approval is an admin's consent to a proposal.
type Approval struct {
	Person
	// Credential names the static token that it was given with, if that is known.
	Credential string `json:"credential,omitzero"`
}

// Proposals holds a stream's proposals, by [ProposalKey].
type Proposals struct {
	Open Map[Proposal]
	// Closed has only an outline of each: its id, its state, its group, and which head or consumer it would have
	// given which schema. They are many and may be large, so the rest is read from the database.
	Closed Map[Proposal]
}

// With returns the proposals with one added or replaced.
func (all Proposals) With(key string, p *Proposal) Proposals {
	if p.State == Open {
		return Proposals{all.Open.With(key, p), all.Closed.Without(key)}
	}
	outline := &Proposal{ID: p.ID, State: p.State, Group: p.Group, Change: Change{Branch: p.Change.Branch, Head: p.Change.Head, Schema: p.Change.Schema, Consumer: p.Change.Consumer}}
	return Proposals{all.Open.Without(key), all.Closed.With(key, outline)}
}

// All yields the open proposals, and then the outlines of the closed ones.
func (all Proposals) All() iter.Seq2[string, *Proposal] {
	return func(yield func(string, *Proposal) bool) {
		for _, some := range []Map[Proposal]{all.Open, all.Closed} {
			for key, p := range some.All() {
				if !yield(key, p) {
					return
				}
			}
		}
	}
}

// ProposalKey returns a proposal's key in [Stream.Proposals].
func ProposalKey(number int) string { return strconv.Itoa(number) }

// ProposalState says where a proposal stands. Its values are stored.
type ProposalState string

// The states. Whether an open proposal is approved depends on its branch, and is not stored.
const (
	Open      ProposalState = "OPEN"
	Landed    ProposalState = "LANDED"
	Rejected  ProposalState = "REJECTED"
	Withdrawn ProposalState = "WITHDRAWN"
	Stale     ProposalState = "STALE"
)

// ChangeKind names the call that a proposal stands for. Its values are stored, and each kind declares its own.
type ChangeKind string

// Change is a call with nothing left to the moment: every default is filled in, and every version
// has its number. Each kind sets only what it has.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// Branch is empty for the whole stream. Head is its head, or 0 if it has none.
	Branch string `json:"branch,omitzero"`
	Head   int32  `json:"head,omitzero"`
	// Schema names the new head's schema, or the consumer's. Copied says that it is a stored
	// version's, and not the caller's.
	Schema      schema.Fingerprint `json:"schema,omitzero"`
	Copied      bool               `json:"copied,omitzero"`
	StartsEpoch bool               `json:"startsEpoch,omitzero"`
	// SourceBranch and SourceVersion are what is merged, copied or gone back to.
	SourceBranch  string `json:"sourceBranch,omitzero"`
	SourceVersion int32  `json:"sourceVersion,omitzero"`
	AllowRemoval  bool   `json:"allowRemoval,omitzero"`
	Message       string `json:"message,omitzero"`

	// Place has the members that a change of place sets, or the key that a reset awaits.
	Place compat.Place `json:"place,omitzero"`

	Mode      compat.Mode `json:"mode,omitzero"`
	Approvals int32       `json:"approvals,omitzero"`

	Consumer string   `json:"consumer,omitzero"`
	Contact  string   `json:"contact,omitzero"`
	Fields   []string `json:"fields,omitempty"`
	Refresh  bool     `json:"refresh,omitzero"`
}

// Binding is what an approval holds for, besides the change itself. Its texts are digests, which are
// only ever compared.
type Binding struct {
	// Facts stands for the rules and paths that the gate found, apart from consumers, and for whatever
	// else the change was shown with.
	Facts string `json:"facts"`
	// Broken has each consumer's declaration that would break.
	Broken []string `json:"broken,omitempty"`
}
