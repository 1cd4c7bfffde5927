package client

import (
	"context"
	"errors"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// Result is the outcome of a call that may move a head.
type Result struct {
	Version *Version
	// Created is false if the version was there already.
	Created bool
	// Findings are the warnings, and what was acknowledged.
	Findings schema.Findings
}

type versionReply interface {
	GetVersion() *pb.Version
	GetFindings() []*pb.Finding
}

func (c *Client) result(reply versionReply, created bool, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	version, err := c.cacheVersion(reply.GetVersion().GetBranch(), reply.GetVersion())
	if err != nil {
		return nil, err
	}
	return &Result{version, created, wire.FromFindings(reply.GetFindings())}, nil
}

// RegisterOptions are the choices of [Client.Register].
type RegisterOptions struct {
	Message string
	// AllowMissing creates the stream if it never existed.
	AllowMissing bool
	AllowRemoval bool
	// Reuse returns the current epoch's newest version with this schema, if there is one, and
	// leaves the head alone. Producers want this, since they may restart with an old schema.
	Reuse bool
}

// Register makes a schema the head of a branch. If the ref has a number, that must be the head now.
// It is retried only then or with Reuse: otherwise it could undo another's change.
func (c *Client) Register(ctx context.Context, branch Ref, s *schema.Schema, options RegisterOptions) (*Result, error) {
	if err := validate(s); err != nil {
		return nil, err
	}
	reply, err := c.api.RegisterSchema(ctx, &pb.RegisterSchemaRequest{
		Stream: branch.Stream, Branch: branch.Branch, ExpectedVersion: branch.Number, Body: &pb.RegisterSchemaRequest_Schema{Schema: s.Proto()},
		Message: options.Message, AllowMissing: options.AllowMissing, AllowRemoval: options.AllowRemoval, Reuse: options.Reuse,
	})
	return c.result(reply, reply.GetCreated(), err)
}

// CheckOptions are the choices of [Client.Check], and mean what they do in [RegisterOptions].
type CheckOptions struct{ AllowMissing, AllowRemoval bool }

// Check returns the findings that registering a schema would get now; see [schema.Findings.Allowed].
// A refusal is not an error.
func (c *Client) Check(ctx context.Context, branch Ref, s *schema.Schema, options CheckOptions) (schema.Findings, error) {
	err := validate(s)
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Findings, nil
	} else if err != nil {
		return nil, err
	}
	reply, err := c.api.CheckSchema(ctx, &pb.CheckSchemaRequest{
		Stream: branch.Stream, Branch: branch.Branch, Body: &pb.CheckSchemaRequest_Schema{Schema: s.Proto()},
		AllowMissing: options.AllowMissing, AllowRemoval: options.AllowRemoval,
	})
	return wire.FromFindings(reply.GetFindings()), err
}

// CreateBranch starts a branch of the parent's stream, as a copy of that version.
func (c *Client) CreateBranch(ctx context.Context, parent Ref, name string) (*Result, error) {
	reply, err := c.api.CreateBranch(ctx, &pb.CreateBranchRequest{Stream: parent.Stream, Branch: name, Parent: parent.Branch, ParentVersion: parent.Number})
	return c.result(reply, true, err)
}

// MergeOptions are the choices of [Client.Merge].
type MergeOptions struct {
	// Into is the target branch; if empty, the source's parent.
	Into         string
	Message      string
	AllowRemoval bool
	// ExpectedVersion, unless 0, must be the target's head.
	ExpectedVersion int32
	// Acknowledge lists exactly the GATED rules that fire, and starts a new epoch. It needs a
	// Reason, an ExpectedVersion, and a number in the source's ref.
	Acknowledge []string
	Reason      string
}

// Merge merges a branch into its parent, or a parent into one of its branches.
func (c *Client) Merge(ctx context.Context, source Ref, options MergeOptions) (*Result, error) {
	reply, err := c.api.MergeBranch(ctx, &pb.MergeBranchRequest{
		Stream: source.Stream, Source: source.Branch, SourceVersion: source.Number, Target: options.Into, Message: options.Message,
		AllowRemoval: options.AllowRemoval, ExpectedVersion: options.ExpectedVersion, Acknowledge: options.Acknowledge, Reason: options.Reason,
	})
	return c.result(reply, reply.GetCreated(), err)
}

// ResetOptions are the choices of [Client.Reset].
type ResetOptions struct {
	// Schema, or with FromParent the parent's head, starts the epoch. With neither, the head does.
	Schema     *schema.Schema
	FromParent bool
	// Acknowledge lists exactly the GATED rules that fire.
	Acknowledge []string
	// Reason is required.
	Reason  string
	Message string
}

// Reset starts a new epoch, which consumers must replay. The ref must have the head's number.
func (c *Client) Reset(ctx context.Context, head Ref, options ResetOptions) (*Result, error) {
	req := &pb.ResetBranchRequest{
		Stream: head.Stream, Branch: head.Branch, ExpectedVersion: head.Number, FromParent: options.FromParent,
		Acknowledge: options.Acknowledge, Reason: options.Reason, Message: options.Message,
	}
	if options.Schema != nil {
		if err := validate(options.Schema); err != nil {
			return nil, err
		}
		req.Body = &pb.ResetBranchRequest_Schema{Schema: options.Schema.Proto()}
	}
	reply, err := c.api.ResetBranch(ctx, req)
	return c.result(reply, true, err)
}

// RevertOptions are the choices of [Client.Revert].
type RevertOptions struct {
	// To is the version to go back to, which is of the current epoch.
	To int32
	// Waive lists exactly the BREAKING findings that fire, each as RULE:PATH.
	Waive []string
	// Reason is required.
	Reason  string
	Message string
}

// Revert makes an earlier version's schema the head, and retracts the versions since: the caller
// states that none of their records remain. The ref must have the head's number.
func (c *Client) Revert(ctx context.Context, head Ref, options RevertOptions) (*Result, error) {
	reply, err := c.api.RevertBranch(ctx, &pb.RevertBranchRequest{
		Stream: head.Stream, Branch: head.Branch, ExpectedVersion: head.Number, Version: options.To,
		Waive: options.Waive, Reason: options.Reason, Message: options.Message,
	})
	return c.result(reply, true, err)
}
