// Package state is one caller's look at one stream, at one moment. It finds the stream's parts, and checks
// the caller's role as it does, so that an error never tells a stranger what exists.
package state

import (
	"context"
	"iter"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// An Archive has what a stream refers to but does not hold. In a server it is a feed's view, which
// documents these methods.
type Archive interface {
	Version(ctx context.Context, branch *model.Branch, number int32) (*model.Version, error)
	NewestWith(ctx context.Context, branch *model.Branch, body model.Body, last int32) (*model.Version, error)
	Schema(ctx context.Context, version *model.Version, keep bool) (*model.Schema, error)
	Unnumbered(ctx context.Context, fingerprint schema.Fingerprint) (*model.Schema, error)
	Suspects(ctx context.Context, branch *model.Branch, candidate *schema.Schema, mode compat.Mode) (iter.Seq[int32], error)
}

// Settings are those of a server that bear on a stream.
type Settings struct {
	// Authenticator says whose approvals still count.
	Authenticator auth.Authenticator
	// DefaultApprovals is what the default branch of a new stream requires.
	DefaultApprovals int32
}

// Stream is a stream's state. One that never existed has only its name.
type Stream struct {
	*model.Stream
	Caller   *auth.Caller
	Settings Settings

	archive Archive
	topics  Topics
	// pending are mutations that the stream shows, and the archive does not have yet.
	pending []*store.Mutation
	// enough is the highest role that [Stream.Permit] insists on, and denial is its first complaint above that.
	enough auth.Role
	denial error
}

// New returns the state of the stream with a name. stored is nil if it never existed.
func New(name string, stored *model.Stream, caller *auth.Caller, archive Archive, topics Topics, settings Settings) *Stream {
	if stored == nil {
		stored = &model.Stream{Name: name}
	}
	return &Stream{Stream: stored, Caller: caller, Settings: settings, archive: archive, topics: topics, enough: auth.Admin}
}

// Exists reports whether the stream was ever created.
func (s *Stream) Exists() bool { return s.Branches.Len() > 0 }

// After returns the state that a mutation leads to, before it is committed.
func (s *Stream) After(m *store.Mutation) *Stream {
	after := s.RequiringAtMost(s.enough)
	after.Stream = m.Stream
	after.pending = append(slices.Clip(s.pending), m)
	return after
}

// RequiringAtMost returns the same state, in which no role above enough is required. That is for those who
// only ask what would happen. What they lack is kept as its [Stream.Denial].
func (s *Stream) RequiringAtMost(enough auth.Role) *Stream {
	lenient := *s
	lenient.enough, lenient.denial = enough, nil
	return &lenient
}

// Denial returns the error for the first role that the caller lacked and was let off, or nil.
func (s *Stream) Denial() error { return s.denial }

// Permit checks a role on a branch, as the function [Permit] does, unless it is not insisted on.
func (s *Stream) Permit(role auth.Role, branch string) error {
	denial := Permit(s.Caller, role, s.Name, branch)
	if denial == nil {
		return nil
	}
	if err := Permit(s.Caller, min(role, s.enough), s.Name, branch); err != nil {
		return err
	}
	s.denial = fault.First(s.denial, denial)
	return nil
}

// Permit checks a caller's role on a branch, or on [auth.AllBranches]. With an empty branch any will do.
func Permit(caller *auth.Caller, role auth.Role, stream, branch string) error {
	if role == auth.NoRole || caller.Can(role, stream, branch) || branch == "" && caller.CanSomewhereIn(role, stream) {
		return nil
	}
	return fault.New(fault.Denied, "PERMISSION_DENIED", "%s needs the %s role on %s", text.Quote(caller.Name), role, model.Ref{Stream: stream, Branch: branch})
}

// Person returns the caller, as it is recorded.
func (s *Stream) Person() model.Person { return model.Person{ID: s.Caller.ID, Name: s.Caller.Name} }

// Mutate starts a mutation of the stream, with the caller as its author.
func (s *Stream) Mutate(kind model.EventKind, branch string, note model.Note) *store.Mutation {
	note.Author = s.Caller.Name
	return store.NewMutation(s.Stream, kind, branch, note)
}
