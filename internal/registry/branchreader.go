package registry

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// A BranchReader reads all that a branch held at one moment, for a caller who may read it. Records
// outlive epochs, branches and streams, and their consumers go on asking which version wrote them.
type BranchReader struct {
	*model.Branch
	stream *state.Stream
	view   *feed.View
	store  *store.Store
}

// ReadBranch returns a reader for a branch. With showDeleted, the branch or its stream may be deleted.
func (r *Registry) ReadBranch(ctx context.Context, caller *auth.Caller, stream, name string, showDeleted bool) (BranchReader, error) {
	if err := argument.Branch(stream, name); err != nil {
		return BranchReader{}, err
	}
	now, err := r.streams.now(ctx)
	if err != nil {
		return BranchReader{}, err
	}
	s := now.state(caller, stream)
	find := s.LiveBranch
	if showDeleted {
		find = s.KnownBranch
	}
	branch, err := find(auth.Reader, name)
	return BranchReader{branch, s, now.View, r.store}, err
}

// ReadBranches yields a reader for every branch that the caller may read, deleted or not, all at one moment.
func (r *Registry) ReadBranches(ctx context.Context, caller *auth.Caller) (iter.Seq[BranchReader], error) {
	now, err := r.streams.now(ctx)
	if err != nil {
		return nil, err
	}
	return func(yield func(BranchReader) bool) {
		for stream := range now.Streams("", "") {
			s := now.state(caller, stream.Name)
			for _, branch := range state.VisibleTo(caller, stream).Branches(true) {
				if !yield(BranchReader{branch, s, now.View, r.store}) {
					return
				}
			}
		}
	}, nil
}

// Stream returns the branch's stream.
func (b BranchReader) Stream() state.Visible { return b.stream.Visible() }

// Deleted reports whether the branch is deleted, or its stream is.
func (b BranchReader) Deleted() bool { return b.Branch.Deleted() || b.stream.Deleted() }

// Version returns a version with its schema; for number 0, the head.
func (b BranchReader) Version(ctx context.Context, number int32) (state.Version, error) {
	return b.stream.Version(ctx, b.Branch, number)
}

// VersionUncached is [BranchReader.Version] for a walk over many.
func (b BranchReader) VersionUncached(ctx context.Context, number int32) (state.Version, error) {
	return b.stream.VersionUncached(ctx, b.Branch, number)
}

// KeyedEpochs returns a version of each epoch that has a key, in order.
func (b BranchReader) KeyedEpochs(ctx context.Context) ([]*model.Version, error) {
	epochs := []*model.Version{b.Head}
	if b.Head.Epoch > 1 {
		var err error
		if epochs, err = b.store.EpochStarts(ctx, b.Head.Stream, b.Name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(epochs, func(v *model.Version) bool { return v.KeySchemaID == 0 || v.Number > b.Head.Number }), nil
}

// KeyedEpoch returns a version of an epoch that has a key; for 0, of the last such.
func (b BranchReader) KeyedEpoch(ctx context.Context, epoch int32) (*model.Version, error) {
	if (epoch == 0 || epoch == b.Head.Epoch) && b.Head.KeySchemaID != 0 {
		return b.Head, nil
	}
	epochs, err := b.KeyedEpochs(ctx)
	if err != nil {
		return nil, err
	}
	for _, version := range slices.Backward(epochs) {
		if epoch == 0 || epoch == version.Epoch {
			return version, nil
		}
	}
	return nil, fault.New(fault.NotFound, "VERSION_NOT_FOUND", "%s@%s has no epoch %d with a key", b.Head.Stream, b.Name, epoch)
}

// KeySchema returns the key schema of one of the branch's versions, which must have a key.
func (b BranchReader) KeySchema(ctx context.Context, version *model.Version) (*model.Schema, error) {
	return b.view.SchemaByID(ctx, version.KeySchemaID)
}

// Find returns the version that has a schema: the newest live one of the current epoch or, with
// showPast, failing that the newest of all, even a retracted one.
func (b BranchReader) Find(ctx context.Context, wanted *schema.Schema, showPast bool) (state.Version, error) {
	found, err := b.stream.Find(ctx, b.Branch, model.NewSchema(wanted))
	switch {
	case err != nil:
		return state.Version{}, err
	case found.Standing == state.Absent:
		return state.Version{}, fault.New(fault.NotFound, SchemaNotFound, "no version of %s@%s has this schema", b.Head.Stream, b.Name)
	case found.Standing == state.Live || showPast:
		return found.Version, nil
	case found.Standing == state.Retracted:
		return state.Version{}, found.ErrRetracted()
	}
	return state.Version{}, fault.New(fault.NotFound, SchemaNotFound, "%s", found.OldCopy())
}

// FindKey returns a version of the current epoch if that has a key schema or, with showPast, of the
// newest epoch that has it.
func (b BranchReader) FindKey(ctx context.Context, wanted *schema.Schema, showPast bool) (*model.Version, error) {
	key := model.NewSchema(wanted)
	if b.Head.KeySchemaID != 0 {
		current, err := b.KeySchema(ctx, b.Head)
		if err != nil {
			return nil, err
		}
		if current.Fingerprint == key.Fingerprint {
			return b.Head, nil
		}
	}
	found, err := b.store.NewestEpochWithKey(ctx, b.Head.Stream, b.Name, key.Body, b.Head.Number)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, fault.New(fault.NotFound, SchemaNotFound, "no epoch of %s@%s has this key schema", b.Head.Stream, b.Name)
	case err == nil && !showPast:
		return nil, fault.New(fault.NotFound, SchemaNotFound, "this is the key of epoch %d: update your copy", found.Epoch)
	}
	return found, err
}

// CheckAgainst returns what the rules of the branch's mode find between one version and a schema. Unlike
// [Registry.Check], it looks at no other version and no consumer.
func (b BranchReader) CheckAgainst(version state.Version, candidate *schema.Schema) schema.Findings {
	findings, _ := compat.Check(candidate, compat.History{Head: version.ForCompat()}, compat.Policy{Mode: b.Mode})
	return findings
}
