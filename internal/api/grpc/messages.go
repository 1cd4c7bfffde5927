package grpcapi

import (
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// sourceOf reads the schema in a request. It returns nil if there is none, which only the request
// can tell from an empty text.
func sourceOf(given bool, req interface {
	GetSchema() *pb.StreamSchema
	GetSchemaJson() string
},
) *schema.Source {
	switch {
	case !given:
		return nil
	case req.GetSchema() == nil:
		return schema.Inspect([]byte(req.GetSchemaJson()), schema.JSON)
	}
	var source schema.Source
	source.Schema, source.Findings = schema.FromProto(req.GetSchema())
	return &source
}

func pageOf(req interface {
	GetPageSize() int32
	GetPageToken() string
},
) paging.Page {
	return paging.Page{Size: req.GetPageSize(), Token: req.GetPageToken()}
}

func refOf(ref interface {
	GetStream() string
	GetBranch() string
	GetNumber() int32
},
) model.Ref {
	return model.Ref{Stream: ref.GetStream(), Branch: ref.GetBranch(), Number: ref.GetNumber()}
}

func refMessage(ref model.Ref) *pb.VersionRef {
	return &pb.VersionRef{Stream: ref.Stream, Branch: ref.Branch, Number: ref.Number}
}

func acknowledgementOf(req interface {
	GetAcknowledge() []string
	GetReason() string
},
) change.Exceptions {
	return change.Exceptions{Acknowledge: req.GetAcknowledge(), Reason: req.GetReason()}
}

func waiverOf(req interface {
	GetWaive() []string
	GetReason() string
},
) change.Exceptions {
	return change.Exceptions{Waive: req.GetWaive(), Reason: req.GetReason()}
}

func streamMessage(s state.Visible) *pb.Stream {
	return &pb.Stream{
		Name: s.Name, Description: s.Description, Labels: s.Labels, DefaultBranch: s.DefaultBranch,
		CreateTime: timestamp(s.CreateTime), UpdateTime: timestamp(s.UpdateTime), DeleteTime: timestamp(s.DeleteTime),
	}
}

func branchMessage(b *model.Branch) *pb.Branch {
	return &pb.Branch{
		Stream: b.Head.Stream, Name: b.Name, Mode: wire.Mode(b.Mode), Parent: b.Parent, ParentVersion: b.ParentVersion,
		HeadVersion: b.Head.Number, Epoch: b.Head.Epoch, CreateTime: timestamp(b.CreateTime), DeleteTime: timestamp(b.DeleteTime),
		RequiredApprovals: b.RequiredApprovals, Place: wire.Place(b.Place()),
	}
}

// versionMessage returns a version without its schema.
func versionMessage(v state.Version) *pb.Version {
	return &pb.Version{
		Stream: v.Stream, Branch: v.Branch, Number: v.Number, Epoch: v.Epoch,
		SchemaId: v.SchemaID, KeySchemaId: v.KeySchemaID, Fingerprint: v.Fingerprint.String(),
		Author: v.Author, Message: v.Message, CreateTime: timestamp(v.Time), Origin: wire.EventKind(string(v.Origin)),
		Reason: v.Reason, Acknowledged: v.Acknowledged, SourceBranch: v.SourceBranch, SourceVersion: v.SourceVersion,
		Waived: v.Waived, Warnings: v.Warnings, Retracted: v.Retracted(), ProposalId: v.Proposal, Proposer: v.Proposer, Approvers: v.Approvers,
	}
}

// fullVersion returns a version with its schema.
func fullVersion(v state.Version, asJSON bool) *pb.Version {
	m := versionMessage(v)
	if asJSON {
		m.Body = &pb.Version_SchemaJson{SchemaJson: string(v.Schema.Canonical)}
	} else {
		m.Body = &pb.Version_Schema{Schema: wire.Schema(v.Schema.Parsed)}
	}
	return m
}

// checkMessage returns a verdict without its findings and changes.
func checkMessage(verdict change.Verdict) *pb.CheckSchemaResponse {
	return &pb.CheckSchemaResponse{
		Allowed: verdict.Findings.Allowed(), Branch: verdict.Against.Branch, HeadVersion: verdict.Against.Number, OldVersion: verdict.OldVersion,
		ProposalId: verdict.Proposal, RequiredApprovals: verdict.RequiredApprovals,
	}
}

// EventMessage returns an event as a watcher gets it.
func EventMessage(e model.Event) *pb.Event {
	m := &pb.Event{
		Cursor: registry.Cursor(e.Position), Revision: e.Revision, Kind: wire.EventKind(string(e.Kind)),
		Stream: e.Stream, Branch: e.Branch, ReplayRequired: e.ReplayRequired(), CreateTime: timestamp(e.Time),
		Author: e.Author, Message: e.Message, Reason: e.Reason, Acknowledged: e.Acknowledged,
		SourceBranch: e.SourceBranch, SourceVersion: e.SourceVersion, Waived: e.Waived, Warnings: e.Warnings,
		Consumers: e.Consumers, ProposalId: e.Proposal, Proposer: e.Proposer, Approvers: e.Approvers, Place: wire.Place(e.Place),
	}
	if v := e.Version; v != nil {
		m.VersionNumber, m.Epoch, m.SchemaId = v.Number, v.Epoch, v.SchemaID
	}
	return m
}

func timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// maxReplyBytes is a little under what a stock client accepts.
const maxReplyBytes = 4<<20 - 1<<10

// fit returns as many of the items as the reply still has room for, and how many are left out.
func fit[M proto.Message](reply proto.Message, items []M) (kept []M, omitted int32) {
	if len(items) == 0 {
		return nil, 0
	}
	return fitInto(maxReplyBytes-proto.Size(reply), items)
}

func fitInto[M proto.Message](room int, items []M) (kept []M, omitted int32) {
	const framing = 8
	for i, item := range items {
		room -= proto.Size(item) + framing
		if room < 0 {
			return items[:i], int32(len(items) - i)
		}
	}
	return items, 0
}
