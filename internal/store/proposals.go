package store

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

var intoProposals = &insert{
	rank:       proposalsRank,
	into:       `proposals (id, stream, value, revision)`,
	onConflict: `ON CONFLICT (id) DO UPDATE SET value = excluded.value, revision = excluded.revision`,
}

var proposals = &table[model.Proposal, savedProposal, model.Proposals]{
	name:  "proposal",
	level: model.ReviewLevel,
	in:    func(s *model.Stream) *model.Proposals { return &s.Proposals },
	place: func(p *model.Proposal) (string, string) { return p.Stream, model.ProposalKey(p.Number) },
	times: func(p *model.Proposal) []*time.Time { return []*time.Time{&p.CreateTime, &p.UpdateTime} },

	upsert: func(p *model.Proposal, revision int64) newRow {
		return intoProposals.row(p.Stream+" "+model.ProposalKey(p.Number),
			p.ID, p.Stream, valueColumn(saveProposal(p)), revision)
	},
	selectAll: `SELECT r.value FROM proposals r`,
	order:     `r.id`,
	scan:      andThen(scanValue[savedProposal], restoreProposal),

	save:    saveProposal,
	restore: restoreProposal,
}

// PutProposal replaces one of the stream's proposals.
func (m *Mutation) PutProposal(p model.Proposal) *model.Proposal { return proposals.put(m, &p) }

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

type savedProposal struct {
	ID              int64               `json:"id"`
	Number          int                 `json:"number"`
	Stream          string              `json:"stream"`
	Change          savedChange         `json:"change"`
	Binding         savedBinding        `json:"binding"`
	Findings        []savedFinding      `json:"findings,omitempty"`
	OmittedFindings int32               `json:"omittedFindings,omitzero"`
	Consumers       []string            `json:"consumers,omitempty"`
	Proposer        savedPerson         `json:"proposer"`
	Reason          string              `json:"reason"`
	Approvers       []savedApproval     `json:"approvers,omitempty"`
	State           model.ProposalState `json:"state"`
	Closer          string              `json:"closer,omitzero"`
	CloseReason     string              `json:"closeReason,omitzero"`
	CreateTime      time.Time           `json:"createTime"`
	UpdateTime      time.Time           `json:"updateTime"`
}

type savedChange struct {
	Kind          model.ChangeKind `json:"kind"`
	Branch        string           `json:"branch,omitzero"`
	Head          int32            `json:"head,omitzero"`
	Schema        savedFingerprint `json:"schema,omitzero"`
	Copied        bool             `json:"copied,omitzero"`
	StartsEpoch   bool             `json:"startsEpoch,omitzero"`
	SourceBranch  string           `json:"sourceBranch,omitzero"`
	SourceVersion int32            `json:"sourceVersion,omitzero"`
	AllowRemoval  bool             `json:"allowRemoval,omitzero"`
	Message       string           `json:"message,omitzero"`
	Mode          compat.Mode      `json:"mode,omitzero"`
	Approvals     int32            `json:"approvals,omitzero"`
	Consumer      string           `json:"consumer,omitzero"`
	Contact       string           `json:"contact,omitzero"`
	Fields        []string         `json:"fields,omitempty"`
	Refresh       bool             `json:"refresh,omitzero"`
}

type savedApproval struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Credential string `json:"credential,omitzero"`
}

func saveApproval(a model.Approval) savedApproval { return savedApproval{a.ID, a.Name, a.Credential} }

func restoreApproval(a savedApproval) model.Approval {
	return model.Approval{Person: model.Person{ID: a.ID, Name: a.Name}, Credential: a.Credential}
}

type savedBinding struct {
	Facts  string   `json:"facts"`
	Broken []string `json:"broken,omitempty"`
}

type savedFinding struct {
	Rule           string          `json:"rule"`
	Severity       schema.Severity `json:"severity"`
	Path           string          `json:"path,omitzero"`
	Message        string          `json:"message"`
	AgainstVersion int32           `json:"againstVersion,omitzero"`
}

func saveProposal(p *model.Proposal) savedProposal {
	c := p.Change
	return savedProposal{
		ID: p.ID, Number: p.Number, Stream: p.Stream, Binding: savedBinding(p.Binding),
		Change: savedChange{
			Kind: c.Kind, Branch: c.Branch, Head: c.Head, Schema: savedFingerprint(c.Schema), Copied: c.Copied, StartsEpoch: c.StartsEpoch,
			SourceBranch: c.SourceBranch, SourceVersion: c.SourceVersion, AllowRemoval: c.AllowRemoval, Message: c.Message,
			Mode: c.Mode, Approvals: c.Approvals, Consumer: c.Consumer, Contact: c.Contact, Fields: c.Fields, Refresh: c.Refresh,
		},
		Findings: each(p.Findings, func(f schema.Finding) savedFinding {
			return savedFinding{f.Rule, f.Severity, f.Path, f.Message, f.AgainstVersion}
		}),
		OmittedFindings: p.OmittedFindings, Consumers: p.Consumers,
		Proposer: savePerson(p.Proposer), Reason: p.Reason, Approvers: each(p.Approvers, saveApproval),
		State: p.State, Closer: p.Closer, CloseReason: p.CloseReason, CreateTime: p.CreateTime, UpdateTime: p.UpdateTime,
	}
}

func restoreProposal(p savedProposal) *model.Proposal {
	c := p.Change
	return &model.Proposal{
		ID: p.ID, Number: p.Number, Stream: p.Stream, Binding: model.Binding(p.Binding),
		Change: model.Change{
			Kind: c.Kind, Branch: c.Branch, Head: c.Head, Schema: schema.Fingerprint(c.Schema), Copied: c.Copied, StartsEpoch: c.StartsEpoch,
			SourceBranch: c.SourceBranch, SourceVersion: c.SourceVersion, AllowRemoval: c.AllowRemoval, Message: c.Message,
			Mode: c.Mode, Approvals: c.Approvals, Consumer: c.Consumer, Contact: c.Contact, Fields: c.Fields, Refresh: c.Refresh,
		},
		Findings: each(p.Findings, func(f savedFinding) schema.Finding {
			return schema.Finding{Rule: f.Rule, Severity: f.Severity, Path: f.Path, Message: f.Message, AgainstVersion: f.AgainstVersion}
		}),
		OmittedFindings: p.OmittedFindings, Consumers: p.Consumers,
		Proposer: restorePerson(p.Proposer), Reason: p.Reason, Approvers: each(p.Approvers, restoreApproval),
		State: p.State, Closer: p.Closer, CloseReason: p.CloseReason, CreateTime: p.CreateTime, UpdateTime: p.UpdateTime,
	}
}
