package registry

import (
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// A Request is a call that can be proposed.
type Request interface {
	streamName() string
	// checkForm is the part of the call's check that a proposal needs too. A proposal has its own reason,
	// and holds the head and the findings.
	checkForm() error
	try(ctx context.Context, s *scope) error
}

func (req Registration) streamName() string   { return req.Stream }
func (req Merge) streamName() string          { return req.Stream }
func (req Reset) streamName() string          { return req.Stream }
func (req Revert) streamName() string         { return req.Stream }
func (req NewBranch) streamName() string      { return req.Stream }
func (req BranchUpdate) streamName() string   { return req.Stream }
func (req BranchDeletion) streamName() string { return req.Stream }
func (req StreamDeletion) streamName() string { return req.Stream }
func (req Declaration) streamName() string    { return req.Stream }
func (req Retirement) streamName() string     { return req.Stream }

func (req Registration) try(ctx context.Context, s *scope) error {
	return errOf(s.register(ctx, req, model.NewSchema(req.Schema.Schema)))
}
func (req Merge) try(ctx context.Context, s *scope) error     { return errOf(s.merge(ctx, req)) }
func (req Reset) try(ctx context.Context, s *scope) error     { return errOf(s.reset(ctx, req)) }
func (req Revert) try(ctx context.Context, s *scope) error    { return errOf(s.revert(ctx, req)) }
func (req NewBranch) try(ctx context.Context, s *scope) error { return errOf(s.createBranch(ctx, req)) }

func (req BranchUpdate) try(ctx context.Context, s *scope) error {
	return errOf(s.updateBranch(ctx, req))
}

func (req BranchDeletion) try(_ context.Context, s *scope) error { return errOf(s.deleteBranch(req)) }

func (req StreamDeletion) try(_ context.Context, s *scope) error { return errOf(s.deleteStream(req)) }

func (req Declaration) try(ctx context.Context, s *scope) error { return errOf(s.declare(ctx, req)) }
func (req Retirement) try(_ context.Context, s *scope) error    { return errOf(s.retire(req)) }

func errOf[T any](_ T, err error) error { return err }

// requestFor returns the call that a proposal stands for.
func (s *scope) requestFor(ctx context.Context, c model.Change) (Request, error) {
	var source *schema.Source
	if c.Schema != (schema.Fingerprint{}) && !c.Copied {
		given, err := s.unnumbered(ctx, c.Schema)
		if err != nil {
			return nil, err
		}
		source = &schema.Source{Schema: given.Parsed}
	}
	switch c.Kind {
	case model.RegisterSchema:
		return Registration{Stream: s.name, Branch: c.Branch, Schema: source, AllowRemoval: c.AllowRemoval, Message: c.Message}, nil
	case model.MergeBranch:
		return Merge{
			Stream: s.name, Source: c.SourceBranch, SourceVersion: c.SourceVersion, Target: c.Branch, Resolution: source,
			AllowRemoval: c.AllowRemoval, Message: c.Message,
		}, nil
	case model.ResetBranch:
		return Reset{
			Stream: s.name, Branch: c.Branch, Schema: source, FromParent: c.SourceBranch != "", ExpectedParentVersion: c.SourceVersion, Message: c.Message,
		}, nil
	case model.RevertBranch:
		return Revert{Stream: s.name, Branch: c.Branch, Version: c.SourceVersion, Message: c.Message}, nil
	case model.CreateBranch:
		return NewBranch{Stream: s.name, Branch: c.Branch, Parent: c.SourceBranch, ParentVersion: c.SourceVersion, Schema: source, Message: c.Message}, nil
	case model.UpdateBranch:
		return BranchUpdate{Stream: s.name, Branch: c.Branch, Mode: c.Mode, Approvals: c.Approvals}, nil
	case model.DeleteBranch:
		return BranchDeletion{Stream: s.name, Branch: c.Branch}, nil
	case model.DeleteStream:
		return StreamDeletion{Stream: s.name}, nil
	case model.DeclareConsumer:
		return Declaration{Stream: s.name, Branch: c.Branch, Name: c.Consumer, Fields: c.Fields, Schema: source, Contact: c.Contact, Refresh: c.Refresh}, nil
	case model.RetireConsumer:
		return Retirement{Stream: s.name, Branch: c.Branch, Name: c.Consumer}, nil
	}
	return nil, fmt.Errorf("a proposal has the unknown kind %q", c.Kind)
}
