// Package registry holds the use cases, and so every business rule. Transports translate to and
// from it, and decide nothing.
package registry

import (
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// DefaultBranch names a stream's default branch unless its creator chooses.
const DefaultBranch = "master"

// Registry serves one store, through a feed that follows it.
type Registry struct {
	store  *store.Store
	feed   *feed.Feed
	queues queues
}

// New returns a registry. The feed must be running while it is used.
func New(s *store.Store, f *feed.Feed) *Registry {
	return &Registry{store: s, feed: f}
}

// Ref names a version. An empty branch is the default branch, and number 0 is the head.
type Ref struct {
	Stream, Branch string
	Number         int32
}

// String returns the ref as the command line takes it: orders, orders@dev or orders@dev:3.
func (r Ref) String() string { return text.Ref(r.Stream, r.Branch, r.Number) }

// RefOf returns the full name of a version.
func RefOf(v *model.Version) Ref { return Ref{v.Stream, v.Branch, v.Number} }

// Result is what a call found or made. Each call fills in what it has.
type Result struct {
	Stream  *model.Stream
	Branch  *model.Branch
	Version *model.Version
	Schema  *model.Schema
	// Created reports whether Version is new.
	Created bool
	Verdict

	// change is what to commit, or nil if there is nothing to write.
	change *store.Mutation
}

// Verdict is the gate's answer.
type Verdict struct {
	// Against is the head that a schema was checked against. Its number is 0 if there was none.
	Against Ref
	// Source is the version that was merged, for a merge.
	Source   Ref
	Findings schema.Findings
	// Changes lead from that head to the schema.
	Changes []compat.Change
}

// A scope is one caller's look at one stream, at one moment.
type scope struct {
	caller *auth.Caller
	view   *feed.View
	name   string
	// stream is nil if it never existed.
	stream *model.Stream
}

// look returns a scope on what is in memory, which may be a moment behind.
func (r *Registry) look(caller *auth.Caller, stream string) scope {
	view := r.feed.View()
	return scope{caller, view, stream, view.Stream(stream)}
}

// sync returns a scope that shows every write acknowledged so far.
func (r *Registry) sync(ctx context.Context, caller *auth.Caller, stream string) (scope, error) {
	if _, err := r.feed.Sync(ctx); err != nil {
		return scope{}, err
	}
	return r.look(caller, stream), nil
}

// permit checks a role on a branch, or on [auth.AllBranches]. With an empty branch any will do.
func (s scope) permit(role auth.Role, branch string) error {
	if branch == "" && s.caller.CanSomewhereIn(role, s.name) || s.caller.Can(role, s.name, branch) {
		return nil
	}
	return denied(s.caller, role, Ref{Stream: s.name, Branch: branch})
}

// anyStream returns the stream, even if it is deleted. The role is checked first, so that an
// error never tells a stranger what exists.
func (s scope) anyStream(role auth.Role, branch string) (*model.Stream, error) {
	if err := s.permit(role, branch); err != nil {
		return nil, err
	}
	if s.stream == nil {
		return nil, s.noStream()
	}
	return s.stream, nil
}

func (s scope) liveStream(role auth.Role, branch string) (*model.Stream, error) {
	stream, err := s.anyStream(role, branch)
	if err == nil && stream.Deleted() {
		return nil, errorf(NotFound, "STREAM_DELETED", "stream %s is deleted; undelete it to use it again", s.name)
	}
	return stream, err
}

// anyBranch returns a branch of a live stream, even if the branch is deleted.
func (s scope) anyBranch(role auth.Role, name string) (*model.Branch, error) {
	stream, err := s.liveStream(role, name)
	if err != nil {
		return nil, err
	}
	if name == "" {
		name = stream.DefaultBranch
		if err := s.permit(role, name); err != nil {
			return nil, err
		}
	}
	branch := stream.Branches[name]
	if branch == nil {
		return nil, s.noBranch(name)
	}
	return branch, nil
}

func (s scope) liveBranch(role auth.Role, name string) (*model.Branch, error) {
	branch, err := s.anyBranch(role, name)
	if err == nil && branch.Deleted() {
		return nil, errorf(NotFound, "BRANCH_DELETED", "branch %s@%s is deleted; its versions, 1 to %d, can still be read by number",
			s.name, name, branch.Head.Number)
	}
	return branch, err
}

// version returns a branch's version with its schema; for number 0, the head.
func (s scope) version(ctx context.Context, branch *model.Branch, number int32) (*Result, error) {
	if number > branch.Head.Number {
		return nil, errorf(NotFound, "VERSION_NOT_FOUND", "%s@%s has no version %d; its head is version %d", s.name, branch.Name, number, branch.Head.Number)
	}
	if number == 0 {
		number = branch.Head.Number
	}
	version, err := s.view.Version(ctx, branch, number)
	if err != nil {
		return nil, err
	}
	body, err := s.view.Schema(ctx, version)
	if err != nil {
		return nil, err
	}
	return &Result{Stream: s.stream, Branch: branch, Version: version, Schema: body}, nil
}
