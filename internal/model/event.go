package model

import (
	"slices"
	"time"

	"github.com/streamschema/registry/internal/compat"
)

// Position is a place in the event log: that of an event, or the zero value before the first.
type Position struct {
	Revision int64 `json:"revision"`
	// EventID is random. It tells apart two events that had one revision, as after a restore.
	EventID int64 `json:"eventId,string"`
}

// Note says who made a change, why, and from what.
type Note struct {
	Author       string   `json:"author"`
	Message      string   `json:"message,omitzero"`
	Reason       string   `json:"reason,omitzero"`
	Acknowledged []string `json:"acknowledged,omitempty"`
	// Waived has the findings that were waived, and Warnings those that only warned, each as RULE:PATH.
	Waived        []string `json:"waived,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
	SourceBranch  string   `json:"sourceBranch,omitzero"`
	SourceVersion int32    `json:"sourceVersion,omitzero"`
	// Consumers has the one that was declared or retired, or those that a waiver or a deletion broke.
	Consumers []string `json:"consumers,omitempty"`
	// Proposal, unless 0, is the one that the event concerns or lands.
	Proposal  int64    `json:"proposal,omitzero"`
	Proposer  string   `json:"proposer,omitzero"`
	Approvers []string `json:"approvers,omitempty"`
}

// Bytes returns the size of the note's free text.
func (n Note) Bytes() int {
	size := len(n.Message) + len(n.Reason)
	for _, name := range slices.Concat(n.Waived, n.Warnings, n.Consumers) {
		size += len(name)
	}
	return size
}

// EventKind says what an event did. Its values are stored.
type EventKind string

// The kinds of event.
const (
	StreamCreated     EventKind = "STREAM_CREATED"
	StreamUpdated     EventKind = "STREAM_UPDATED"
	StreamDeleted     EventKind = "STREAM_DELETED"
	StreamUndeleted   EventKind = "STREAM_UNDELETED"
	BranchCreated     EventKind = "BRANCH_CREATED"
	BranchUpdated     EventKind = "BRANCH_UPDATED"
	BranchDeleted     EventKind = "BRANCH_DELETED"
	BranchReset       EventKind = "BRANCH_RESET"
	BranchReverted    EventKind = "BRANCH_REVERTED"
	BranchMerged      EventKind = "BRANCH_MERGED"
	VersionRegistered EventKind = "VERSION_REGISTERED"
	ConsumerDeclared  EventKind = "CONSUMER_DECLARED"
	ConsumerRetired   EventKind = "CONSUMER_RETIRED"
	ProposalCreated   EventKind = "PROPOSAL_CREATED"
	ProposalApproved  EventKind = "PROPOSAL_APPROVED"
	ProposalRejected  EventKind = "PROPOSAL_REJECTED"
	ProposalWithdrawn EventKind = "PROPOSAL_WITHDRAWN"
	ProposalReopened  EventKind = "PROPOSAL_REOPENED"
	PlaceSet          EventKind = "PLACE_SET"
	ProducerNoted     EventKind = "PRODUCER_NOTED"
)

// Event is one committed change.
type Event struct {
	Position `json:"position"`
	Kind     EventKind `json:"kind"`
	Stream   string    `json:"stream"`
	Branch   string    `json:"branch,omitzero"` // empty when the event concerns the whole stream
	Note     `json:"note"`
	Time     time.Time `json:"time"`
	// Version is the version that the event made, if any.
	Version *Version `json:"version,omitzero"`
	// Place is the branch's afterwards, if the event set it or began an epoch.
	Place compat.Place `json:"place,omitzero"`
}

// ReplayRequired reports whether the event ended an epoch, so that consumers must replay. While a topic is
// being filled there is nothing to replay yet, and another epoch follows.
func (e Event) ReplayRequired() bool {
	return e.Version != nil && e.Version.StartsEpoch && e.Version.Epoch > 1 && !e.Place.IsFilling
}

// Attach makes v the event's version, and copies to it who made it, when and why.
func (e *Event) Attach(v *Version) {
	v.Stream, v.Branch = e.Stream, e.Branch
	v.Origin, v.Note, v.Time = e.Kind, e.Note, e.Time
	e.Version = v
}
