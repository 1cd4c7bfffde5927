package registry

import (
	"context"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// Limits on a batch, which holds up all other writers while it is stored.
const (
	// MaxBatchItems is the most changes that one batch may have.
	MaxBatchItems = 1000
	maxBatchBytes = 64 << 20
)

// Batch asks for changes to any streams, to be made in order and in one transaction.
type Batch struct {
	Items []BatchChange
	// CreateBranches starts a registration's branch, if that is missing, as a copy of the default branch.
	CreateBranches bool
	ValidateOnly   bool
}

// BatchResult is what came of one change, or would have.
type BatchResult struct {
	Stream string
	change.Verdict
	// OmittedFindings and OmittedChanges count what the verdict has no room for.
	OmittedFindings, OmittedChanges int
	// Err is the refusal or the error that the change would get alone.
	Err error
	// Denied is set if the caller lacks a role that the change needs. Unless the batch is only validated,
	// there is an Err too.
	Denied error
	// Changed reports whether there is anything to write.
	Changed, BranchCreated bool
	// AwaitsRekey is set for an approved change that is left for later, since it needs a new topic.
	AwaitsRekey bool
	// Version has the schema afterwards. It is nil for a change that is about no schema.
	Version *model.Version

	// landed is the proposal that the change lands, or nil.
	landed *model.Proposal
}

// Batch makes all of its changes or, if any has an Err, none. It returns a result for each.
func (r *Registry) Batch(ctx context.Context, caller *auth.Caller, req Batch) ([]BatchResult, error) {
	if len(req.Items) == 0 || len(req.Items) > MaxBatchItems {
		return nil, fault.Invalid("items", "must have from 1 to %d changes", MaxBatchItems)
	}
	b := newBatchRun(caller, req)
	now, err := r.streams.now(ctx)
	if err != nil {
		return nil, err
	}
	mutations, err := b.decide(ctx, now)
	if err != nil || len(mutations) == 0 {
		return b.results, err
	}
	load.ReleaseSchemas(ctx)
	err = r.streams.feed.CommitBatch(ctx, func(ctx context.Context, view *feed.View) ([]*store.Mutation, error) {
		defer load.ReleaseSchemas(ctx)
		return b.decide(ctx, r.streams.at(view))
	})
	return b.results, err
}

// A batchRun is the state of one batch.
type batchRun struct {
	Batch
	caller *auth.Caller
	// streams are in the order of their first items.
	streams []*streamRun
	results []BatchResult
}

// A streamRun is what a batch does to one stream.
type streamRun struct {
	name string
	// items are indexes into the batch.
	items []int
	// outcomes are those that write, each decided from the state that the one before leads to. The first
	// is decided from saw. state is the stream after the last, or nil until it is decided.
	outcomes []*change.Outcome
	saw      *model.Stream
	state    *state.Stream
}

func (s *streamRun) bytes() (size int) {
	for _, outcome := range s.outcomes {
		size += outcome.Bytes()
	}
	return size
}

// mayHaveLostTopic reports whether a branch has a topic that the stream's outcomes claim.
func (s *streamRun) mayHaveLostTopic(at moment) bool {
	isTaken := func(topic string) bool {
		_, taken := at.TopicHolder(topic)
		return taken
	}
	return slices.ContainsFunc(s.outcomes, func(o *change.Outcome) bool { return slices.ContainsFunc(o.Claims, isTaken) })
}

func newBatchRun(caller *auth.Caller, req Batch) *batchRun {
	b := &batchRun{Batch: req, caller: caller, results: make([]BatchResult, len(req.Items))}
	byName := map[string]*streamRun{}
	for i, item := range req.Items {
		name := item.change.StreamName()
		stream := byName[name]
		if stream == nil {
			stream = &streamRun{name: name}
			byName[name] = stream
			b.streams = append(b.streams, stream)
		}
		stream.items = append(stream.items, i)
	}
	return b
}

// decide returns the batch's mutations as of a moment, or none if a change may not be made. When it
// is asked again, it redoes only the streams that have changed.
func (b *batchRun) decide(ctx context.Context, at moment) (mutations []*store.Mutation, _ error) {
	size := 0
	for _, stream := range b.streams {
		if stream.state == nil || stream.saw != at.Stream(stream.name) || stream.mayHaveLostTopic(at) {
			if err := b.decideStream(ctx, at, stream); err != nil {
				return nil, err
			}
		}
		size += stream.bytes()
		if size > maxBatchBytes {
			return nil, errBatchTooLarge()
		}
	}
	if err := b.checkClaims(); err != nil {
		return nil, err
	}
	b.checkGroups(ctx, at)
	if b.ValidateOnly || slices.ContainsFunc(b.results, func(result BatchResult) bool { return result.Err != nil }) {
		return nil, nil
	}
	for _, stream := range b.streams {
		for _, outcome := range stream.outcomes {
			m, err := outcome.Mutation()
			if err != nil {
				return nil, err
			}
			mutations = append(mutations, m)
		}
	}
	return mutations, nil
}

// checkGroups fails each change that would land a proposal without the rest of its group.
func (b *batchRun) checkGroups(ctx context.Context, at moment) {
	landing := map[int64]bool{}
	for _, result := range b.results {
		if result.landed != nil {
			landing[result.landed.ID] = true
		}
	}
	faults := map[model.Group]error{}
	for i, result := range b.results {
		if result.landed == nil || result.landed.Group.Size == 0 {
			continue
		}
		group := result.landed.Group
		if _, checked := faults[group]; !checked {
			faults[group] = at.checkNoneLeftBehind(ctx, b.caller, result.landed, landing)
		}
		b.results[i].Err = fault.First(result.Err, faults[group])
	}
}

// checkClaims refuses a batch that gives one topic away twice, which no change can tell by itself.
func (b *batchRun) checkClaims() error {
	claimed := map[string]bool{}
	for _, stream := range b.streams {
		for _, outcome := range stream.outcomes {
			for _, topic := range outcome.Claims {
				if claimed[topic] {
					return fault.New(fault.Precondition, state.TopicTaken, "two changes of the batch would each give a branch the topic %s", topic)
				}
				claimed[topic] = true
			}
		}
	}
	return nil
}

// BatchTooLarge is the reason of the error for a batch that would pass if it were sent in smaller parts.
const BatchTooLarge = "BATCH_TOO_LARGE"

// errBatchTooLarge counts copies of stored schemas too, since a batch holds each in memory until it ends.
func errBatchTooLarge() error {
	err := fault.New(fault.InvalidArgument, BatchTooLarge, "items make more than %d MiB of schemas; send fewer in each call", maxBatchBytes>>20)
	err.Field = "items"
	return err
}

// decideStream gives each of a stream's changes its result. It fails only if it cannot decide.
func (b *batchRun) decideStream(ctx context.Context, at moment, stream *streamRun) error {
	stream.outcomes, stream.saw, stream.state = nil, at.Stream(stream.name), at.state(b.caller, stream.name)
	for _, i := range stream.items {
		if err := ctx.Err(); err != nil {
			return err
		}
		item := &batchItem{run: b, stream: stream, change: b.Items[i], result: BatchResult{Stream: stream.name}}
		err := item.decide(ctx)
		if err != nil && !change.IsRefusal(err) && !fault.HasCode(err, fault.Denied) {
			return err
		}
		if stream.bytes() > maxBatchBytes {
			return errBatchTooLarge()
		}
		b.results[i] = item.finish(err)
	}
	return nil
}
