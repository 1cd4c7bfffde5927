package state

import (
	"context"
	"iter"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// Version is a version with its branch, as that was when the version was found. In a list it has no schema.
type Version struct {
	*model.Version
	Schema *model.Schema
	On     *model.Branch
}

// Retracted reports whether a revert has undone the version.
func (v Version) Retracted() bool { return v.On.IsRetracted(v.Number) }

// ForCompat returns what the rules need of the version.
func (v Version) ForCompat() compat.Version {
	return compat.Version{Number: v.Number, Schema: v.Schema.Parsed}
}

// Version returns a branch's version with its schema; for number 0, the head.
func (s *Stream) Version(ctx context.Context, branch *model.Branch, number int32) (Version, error) {
	return s.version(ctx, branch, number, true)
}

// VersionUncached is [Stream.Version] for a walk over many, which must not push the heads out of the cache.
func (s *Stream) VersionUncached(ctx context.Context, branch *model.Branch, number int32) (Version, error) {
	return s.version(ctx, branch, number, number == branch.Head.Number)
}

func (s *Stream) version(ctx context.Context, branch *model.Branch, number int32, keep bool) (Version, error) {
	if number > branch.Head.Number {
		return Version{}, fault.New(fault.NotFound, "VERSION_NOT_FOUND", "%s@%s has no version %d; its head is version %d", s.Name, branch.Name, number, branch.Head.Number)
	}
	if number == 0 {
		number = branch.Head.Number
	}
	if m := s.pendingVersion(branch, number); m != nil {
		return Version{m.Event.Version, m.Schema, branch}, nil
	}
	version, err := s.archive.Version(ctx, branch, number)
	if err != nil {
		return Version{}, err
	}
	body, err := s.archive.Schema(ctx, version, keep)
	if err != nil {
		return Version{}, err
	}
	return Version{version, body, branch}, nil
}

// pendingVersion returns the pending mutation that makes a version, or nil.
func (s *Stream) pendingVersion(branch *model.Branch, number int32) *store.Mutation {
	for _, m := range s.pending {
		if v := m.Event.Version; v != nil && v.Number == number && v.Branch == branch.Name {
			return m
		}
	}
	return nil
}

// Unnumbered returns the schema of a consumer or a proposal.
func (s *Stream) Unnumbered(ctx context.Context, fingerprint schema.Fingerprint) (*model.Schema, error) {
	for _, m := range s.pending {
		if m.Unnumbered != nil && m.Unnumbered.Fingerprint == fingerprint {
			return m.Unnumbered, nil
		}
	}
	return s.archive.Unnumbered(ctx, fingerprint)
}

// Suspects yields the versions that a schema must be checked against in a mode, newest first.
func (s *Stream) Suspects(ctx context.Context, branch *model.Branch, candidate *schema.Schema, mode compat.Mode) (iter.Seq[int32], error) {
	if s.pendingVersion(branch, branch.Head.Number) != nil { // of which the archive knows nothing
		return branch.Live(), nil
	}
	return s.archive.Suspects(ctx, branch, candidate, mode)
}

// WithHistory calls fn with a version and those of the given numbers that are before it, which are
// loaded as fn reads them.
func (s *Stream) WithHistory(ctx context.Context, head Version, numbers iter.Seq[int32], fn func(compat.History)) (err error) {
	fn(compat.History{Head: head.ForCompat(), Waivers: head.On.Waivers, Earlier: func(yield func(compat.Version) bool) {
		for number := range numbers {
			if number >= head.Number {
				continue
			}
			if err = ctx.Err(); err != nil {
				return
			}
			var earlier Version
			earlier, err = s.VersionUncached(ctx, head.On, number)
			if err != nil || !yield(earlier.ForCompat()) {
				return
			}
		}
	}})
	return err
}
