package registry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// NewStream asks for a stream. Branch and Mode may be empty, for the defaults.
type NewStream struct {
	Stream, Branch string
	Schema         *schema.Source
	Mode           compat.Mode
	Description    string
	Labels         map[string]string
	Message        string
	ValidateOnly   bool
}

// CreateStream creates a stream, its default branch and version 1.
func (r *Registry) CreateStream(ctx context.Context, caller *auth.Caller, req NewStream) (*Result, error) {
	if err := firstOf(checkBranchRef(req.Stream, req.Branch), checkMode(req.Mode), checkText("description", req.Description),
		checkLabels(req.Labels), checkText("message", req.Message), checkSchema(req.Schema)); err != nil {
		return nil, err
	}
	role := auth.Writer
	if req.Mode != "" {
		role = auth.Admin
	}
	req.Branch, req.Mode = cmp.Or(req.Branch, DefaultBranch), cmp.Or(req.Mode, compat.DefaultMode)
	// The default branch is fixed for good, so a grant on some other branch must not choose it.
	granted := req.Branch
	if granted != DefaultBranch {
		granted = auth.AllBranches
	}
	first := model.NewSchema(req.Schema.Schema)
	return r.write(ctx, caller, req.Stream, req.ValidateOnly, func(s scope) (*Result, error) {
		switch err := s.permit(role, granted); {
		case err != nil:
			return nil, err
		case s.stream == nil:
			return s.create(req, first)
		case s.stream.Deleted():
			return nil, errorf(AlreadyExists, "STREAM_EXISTS", "stream %s is deleted, and its name stays taken; undelete it", s.name)
		}
		return nil, errorf(AlreadyExists, "STREAM_EXISTS", "stream %s exists; register a schema to change it", s.name)
	})
}

func (s scope) create(req NewStream, first *model.Schema) (*Result, error) {
	now := model.Now()
	s.stream = &model.Stream{Name: s.name, Description: req.Description, Labels: req.Labels, DefaultBranch: req.Branch, CreateTime: now}
	return s.apply(move{
		kind: model.StreamCreated, branch: model.Branch{Name: req.Branch, Mode: req.Mode, CreateTime: now},
		schema: first, source: req.Schema, newEpoch: true, message: req.Message,
		verdict: Verdict{Against: Ref{Stream: s.name, Branch: req.Branch}},
	})
}

// Stream returns a stream.
func (r *Registry) Stream(ctx context.Context, caller *auth.Caller, name string, showDeleted bool) (*model.Stream, error) {
	if err := CheckStreamName(name); err != nil {
		return nil, err
	}
	s, err := r.sync(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	if showDeleted {
		return s.anyStream(auth.Reader, "")
	}
	return s.liveStream(auth.Reader, "")
}

// StreamFilter selects streams.
type StreamFilter struct {
	Prefix string
	// Labels must all be on the stream.
	Labels map[string]string
	// Search must be part of the name, of a label as KEY=VALUE, or of the name of a field in the
	// default branch's head, in any letter case.
	Search      string
	ShowDeleted bool
}

func (f StreamFilter) admits(stream *model.Stream) bool {
	for key, want := range f.Labels {
		if got, ok := stream.Labels[key]; !ok || got != want {
			return false
		}
	}
	return strings.HasPrefix(stream.Name, f.Prefix) && (f.ShowDeleted || !stream.Deleted())
}

// Streams lists the streams that the caller may read, by name.
func (r *Registry) Streams(ctx context.Context, caller *auth.Caller, filter StreamFilter, page Page) (List[*model.Stream], error) {
	p, err := newPager[*model.Stream](page, filter)
	if err := firstOf(checkLabels(filter.Labels), err); err != nil {
		return p.List, err
	}
	view, err := r.feed.Sync(ctx)
	if err != nil {
		return p.List, err
	}
	names, word := view.Names(), strings.ToLower(filter.Search)
	start, _ := slices.BinarySearch(names, max(p.from, filter.Prefix))
	for _, name := range names[start:] {
		stream := view.Stream(name)
		if !filter.admits(stream) || !caller.CanSomewhereIn(auth.Reader, name) {
			continue
		}
		found, err := scope{caller, view, name, stream}.mentions(ctx, word)
		if err != nil {
			return p.List, err
		}
		if found && !p.add(stream, name, streamBytes(stream)) {
			break
		}
	}
	return p.List, nil
}

func streamBytes(s *model.Stream) int {
	size := len(s.Description)
	for key, value := range s.Labels {
		size += len(key) + len(value) + 8
	}
	return size
}

// StreamUpdate changes a stream's settings: each one that is not nil.
type StreamUpdate struct {
	Stream      string
	Description *string
	Labels      *map[string]string
	// OnlyKeys, unless nil, are the labels to set or remove. The others then stay as they are.
	OnlyKeys []string
}

// labelsAfter returns the labels that a stream has once the update is made.
func (u StreamUpdate) labelsAfter(now map[string]string) map[string]string {
	if u.Labels == nil {
		return now
	} else if u.OnlyKeys == nil {
		return *u.Labels
	}
	labels := map[string]string{}
	maps.Copy(labels, now)
	for _, key := range u.OnlyKeys {
		delete(labels, key)
		if value, ok := (*u.Labels)[key]; ok {
			labels[key] = value
		}
	}
	return labels
}

// UpdateStream changes a stream's description or labels.
func (r *Registry) UpdateStream(ctx context.Context, caller *auth.Caller, req StreamUpdate) (*Result, error) {
	err := firstOf(CheckStreamName(req.Stream), required("update_mask", req.Description != nil || req.Labels != nil, " when no field is set"))
	if req.Description != nil {
		err = firstOf(err, checkText("description", *req.Description))
	}
	if err != nil {
		return nil, err
	}
	return r.write(ctx, caller, req.Stream, false, func(s scope) (*Result, error) {
		stream, err := s.liveStream(auth.Writer, auth.AllBranches)
		if err != nil {
			return nil, err
		}
		change := store.NewMutation(stream, model.StreamUpdated, "", model.Note{Author: caller.Name})
		var changed []string
		if req.Description != nil && *req.Description != stream.Description {
			change.Stream.Description, changed = *req.Description, append(changed, "description")
		}
		if labels := req.labelsAfter(stream.Labels); !maps.Equal(labels, stream.Labels) {
			if err := checkLabels(labels); err != nil {
				return nil, err
			}
			change.Stream.Labels, changed = labels, append(changed, "labels")
		}
		if len(changed) == 0 {
			return &Result{Stream: stream}, nil
		}
		change.Event.Message = "changed the " + strings.Join(changed, " and ")
		return &Result{Stream: change.Stream, change: change}, nil
	})
}

// DeleteStream hides a stream. Its name stays taken, so deleting is no way round the gate.
func (r *Registry) DeleteStream(ctx context.Context, caller *auth.Caller, name, reason string) (*Result, error) {
	if err := firstOf(CheckStreamName(name), checkText("reason", reason)); err != nil {
		return nil, err
	}
	return r.write(ctx, caller, name, false, func(s scope) (*Result, error) {
		stream, err := s.liveStream(auth.Admin, auth.AllBranches)
		if err != nil {
			return nil, err
		}
		change := store.NewMutation(stream, model.StreamDeleted, "", model.Note{Author: caller.Name, Reason: reason})
		change.Stream.DeleteTime = change.Event.Time
		return &Result{Stream: change.Stream, change: change}, nil
	})
}

// UndeleteStream brings a deleted stream back as it was.
func (r *Registry) UndeleteStream(ctx context.Context, caller *auth.Caller, name, reason string) (*Result, error) {
	if err := firstOf(CheckStreamName(name), checkText("reason", reason)); err != nil {
		return nil, err
	}
	return r.write(ctx, caller, name, false, func(s scope) (*Result, error) {
		stream, err := s.anyStream(auth.Admin, auth.AllBranches)
		if err != nil {
			return nil, err
		}
		if !stream.Deleted() {
			return nil, errorf(AlreadyExists, "STREAM_EXISTS", "stream %s is not deleted", name)
		}
		change := store.NewMutation(stream, model.StreamUndeleted, "", model.Note{Author: caller.Name, Reason: reason})
		change.Stream.DeleteTime = time.Time{}
		return &Result{Stream: change.Stream, change: change}, nil
	})
}
