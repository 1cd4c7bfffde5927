package registry

import (
	"context"
	"fmt"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/schema"
)

// ConsumerFilter selects consumers. The stream and branch are as in [EventFilter], and an empty field selects all.
type ConsumerFilter struct{ Stream, Branch, Field string }

// Consumers lists the consumers of the live branches that the caller may read, by stream, branch and name.
func (r *Registry) Consumers(ctx context.Context, caller *auth.Caller, filter ConsumerFilter, page paging.Page) (paging.List[state.Consumer], error) {
	p, err := paging.New[state.Consumer](page, filter)
	if err := fault.First(err, argument.Text("field", filter.Field)); err != nil {
		return p.List, err
	}
	where := EventFilter{Stream: filter.Stream, Branch: filter.Branch}
	now, streams, err := r.streams.selectedBy(ctx, caller, where)
	if err != nil {
		return p.List, err
	}
	if where.oneStream() != "" && where.oneBranch() != "" {
		if _, err := now.state(caller, filter.Stream).LiveBranch(auth.Reader, filter.Branch); err != nil {
			return p.List, err
		}
	}
	paths := pathCache{}
	for stream := range streams {
		name := stream.Name
		if stream.Consumers.Len() == 0 || stream.Deleted() {
			continue
		}
		s := now.state(caller, name)
		examined := examinations{}
		for _, c := range s.ConsumersOf("") {
			key := name + " " + model.ConsumerKey(c.Branch, c.Name)
			if key < p.From || !where.admits(caller, name, c.Branch) {
				continue
			}
			wanted, err := paths.reads(ctx, s, c, filter.Field)
			if err != nil {
				return p.List, err
			}
			if !wanted {
				continue
			}
			consumer, err := examined.of(ctx, s, c)
			if err != nil {
				return p.List, err
			}
			if !p.Add(consumer, key, len(strings.Join(c.Fields, "    "))+len(consumer.Unreadable)) {
				return p.List, nil
			}
		}
	}
	return p.List, nil
}

// examinations keeps what [state.Stream.Examine] has found in one stream. That is the same for all
// consumers that have declared one schema at one version, as those that read all fields often have.
type examinations map[declaration]state.Consumer

type declaration struct {
	branch  string
	version int32
	reader  schema.Fingerprint
}

func (all examinations) of(ctx context.Context, s *state.Stream, c *model.Consumer) (_ state.Consumer, err error) {
	key := declaration{c.Branch, c.Version, c.Schema}
	found, isKnown := all[key]
	if !isKnown {
		found, err = s.Examine(ctx, c)
		all[key] = found
	}
	found.Consumer = c
	return found, err
}

// A pathCache finds the paths that consumers read. Those who read all fields share a few large schemas, so
// it keeps the paths of the last few.
type pathCache map[schema.Fingerprint]compat.Paths

// reads reports whether a consumer reads the field at a path. Every consumer reads the empty path.
func (cache pathCache) reads(ctx context.Context, s *state.Stream, c *model.Consumer, path string) (bool, error) {
	if path == "" {
		return true, nil
	}
	paths, err := cache.of(ctx, s, c)
	return paths.Has(path), err
}

func (cache pathCache) of(ctx context.Context, s *state.Stream, c *model.Consumer) (compat.Paths, error) {
	const kept = 16
	if paths, ok := cache[c.Schema]; ok {
		return paths, nil
	}
	reader, err := s.Unnumbered(ctx, c.Schema)
	if err != nil {
		return compat.Paths{}, err
	}
	if len(cache) == kept {
		clear(cache)
	}
	cache[c.Schema] = compat.PathsOf(reader.Parsed)
	return cache[c.Schema], nil
}

// Readers calls visit with each consumer of a branch, and the paths that it reads.
func (r *Registry) Readers(ctx context.Context, caller *auth.Caller, stream, branch string, visit func(state.Consumer, compat.Paths)) error {
	b, err := r.ReadBranch(ctx, caller, stream, branch, false)
	if err != nil {
		return err
	}
	cache := pathCache{}
	for _, c := range b.stream.ConsumersOf(b.Name) {
		paths, err := cache.of(ctx, b.stream, c)
		if err != nil {
			return err
		}
		visit(state.ConsumerOn(b.Branch, c), paths)
	}
	return nil
}

// Seal implements [paging.Filter].
func (f ConsumerFilter) Seal() string {
	return fmt.Sprintf("consumers %q %q %q", f.Stream, f.Branch, f.Field)
}
