package registry

import (
	"context"
	"errors"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/schema"
)

// A batchItem is one change of a batch while it is decided. It takes a step, or two if it starts a branch.
type batchItem struct {
	run    *batchRun
	stream *streamRun
	change BatchChange
	result BatchResult
}

func (b *batchItem) decide(ctx context.Context) error {
	c := b.change.change
	if err := change.CheckComplete(c); err != nil {
		return err
	}
	if register, ok := c.(change.Register); ok && b.run.CreateBranches && register.Branch != "" {
		return b.registerOnNewBranch(ctx, register)
	}
	return b.step(ctx, c)
}

// registerOnNewBranch decides a registration, with the stream and the branch that it may have to start.
func (b *batchItem) registerOnNewBranch(ctx context.Context, c change.Register) error {
	startBranch := change.CreateBranch{Stream: c.Stream, Branch: c.Branch}
	s := b.stream.state
	switch branch := s.Branches.Get(c.Branch); {
	case !s.Exists() && c.AllowMissing && c.Branch != model.DefaultBranch:
		startStream := c
		startStream.Branch = model.DefaultBranch
		if err := b.step(ctx, startStream); err != nil {
			return err
		}
		created := b.result.Verdict
		err := b.step(ctx, startBranch)
		b.result.Verdict = created
		b.result.Against.Branch = c.Branch
		return err
	case s.Exists() && (branch == nil || branch.Deleted()):
		if err := b.step(ctx, startBranch); err != nil {
			return err
		}
	}
	return b.step(ctx, c)
}

// step decides one change. Any reader may learn the answer, and what has nothing to write needs no more than that.
func (b *batchItem) step(ctx context.Context, c change.Change) error {
	if _, ok := c.(change.CreateBranch); ok {
		b.result.BranchCreated = true
	}
	s := b.stream.state.RequiringAtMost(auth.Reader)
	outcome, err := change.Make(ctx, s, c)
	if waiting, ok := errors.AsType[*change.RekeyError](err); ok && waiting.Verdict.Proposal != 0 {
		b.result.Verdict, b.result.AwaitsRekey = waiting.Verdict, true
		return nil
	}
	if err != nil || outcome.Changed {
		b.result.Denied = fault.First(b.result.Denied, s.Denial())
	}
	if err != nil {
		return err
	}
	b.result.Verdict, b.result.Version = outcome.Verdict, outcome.Version.Version
	outcome.Verdict = change.Verdict{}        // the batch keeps the outcome, and only as much of the verdict as it reports
	if _, ok := c.(change.UpdateBranch); ok { // a mode is set whatever the head breaks
		for i := range b.result.Findings {
			b.result.Findings[i].Severity = schema.Warning
		}
	}
	if v := b.result.Version; v != nil {
		b.result.Against.Branch = v.Branch // where a new branch was checked against its parent
	}
	if !outcome.Changed {
		return nil
	}
	b.result.Changed, b.result.landed = true, outcome.Landed
	err = outcome.CloseStale(ctx)
	b.stream.outcomes, b.stream.state = append(b.stream.outcomes, outcome), outcome.After
	return err
}

// finish returns the result of a change that has ended with err, which may be nil.
func (b *batchItem) finish(err error) BatchResult {
	result := b.result
	result.Err = err
	refused, isRefused := errors.AsType[*change.RefusedError](err)
	if isRefused {
		result.Verdict = refused.Verdict
	}
	if !b.run.ValidateOnly {
		result.Err = fault.First(err, result.Denied)
	}
	share := shareAmong(len(b.run.Items))
	result.Findings, result.OmittedFindings = firstItems(result.Findings, share)
	if len(result.Findings) == share { // a shorter list does not have the schema's own findings in it
		result.OmittedFindings += b.change.omitted
	}
	result.Changes, result.OmittedChanges = firstItems(result.Changes, share)
	if isRefused {
		refused.Verdict = result.Verdict
	}
	return result
}
