package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
)

// Consumer is a consumer as it stands on its branch now.
type Consumer struct {
	*model.Consumer
	// Behind is set if it was declared against an earlier epoch. It then holds up no change.
	Behind bool
}

func consumerOn(branch *model.Branch, c *model.Consumer) Consumer {
	return Consumer{Consumer: c, Behind: c.Epoch != branch.Head.Epoch}
}

// liveConsumer returns nil for one that is retired, or was never declared.
func (s *scope) liveConsumer(branch, name string) *model.Consumer {
	if c := s.stream.Consumers[model.ConsumerKey(branch, name)]; c != nil && !c.Retired() {
		return c
	}
	return nil
}

// consumersOf returns the consumers of a branch or, if that is empty, of all live branches, by branch
// and name.
func (s *scope) consumersOf(branch string) []*model.Consumer {
	var found []*model.Consumer
	for _, c := range s.stream.Consumers {
		if !c.Retired() && (c.Branch == branch || branch == "" && !s.stream.Branches[c.Branch].Deleted()) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *model.Consumer) int {
		return cmp.Or(strings.Compare(a.Branch, b.Branch), strings.Compare(a.Name, b.Name))
	})
	return found
}

// ConsumerFilter selects consumers. An empty stream, branch or field selects all.
type ConsumerFilter struct{ Stream, Branch, Field string }

// Consumers lists the consumers of the live branches that the caller may read, by stream, branch and name.
func (r *Registry) Consumers(ctx context.Context, caller *auth.Caller, filter ConsumerFilter, page Page) (List[Consumer], error) {
	p, err := newPager[Consumer](page, filter)
	if err := firstOf(err, checkText("field", filter.Field)); err != nil {
		return p.List, err
	}
	where := EventFilter{Stream: filter.Stream, Branch: filter.Branch}
	now, streams, err := r.streamsIn(ctx, caller, where)
	if err != nil {
		return p.List, err
	}
	if filter.Stream != "" && filter.Branch != "" {
		if _, err := r.newScope(caller, now, filter.Stream).liveBranch(auth.Reader, filter.Branch); err != nil {
			return p.List, err
		}
	}
	for stream := range streams {
		name := stream.Name
		if len(stream.Consumers) == 0 || stream.Deleted() {
			continue
		}
		s := r.newScope(caller, now, name)
		for _, c := range s.consumersOf("") {
			key := name + " " + model.ConsumerKey(c.Branch, c.Name)
			if key < p.from || !where.admits(caller, name, c.Branch) {
				continue
			}
			wanted, err := s.reads(ctx, c, filter.Field)
			if err != nil {
				return p.List, err
			}
			if wanted && !p.add(consumerOn(s.stream.Branches[c.Branch], c), key, len(strings.Join(c.Fields, "    "))) {
				return p.List, nil
			}
		}
	}
	return p.List, nil
}

// reads reports whether a consumer reads the field at a path. Every consumer reads the empty path.
func (s *scope) reads(ctx context.Context, c *model.Consumer, path string) (bool, error) {
	if path == "" {
		return true, nil
	}
	reader, err := s.unnumbered(ctx, c.Schema)
	if err != nil {
		return false, err
	}
	return compat.PathsOf(reader.Parsed).Has(path), nil
}

// Readers calls visit with each consumer of a branch's current epoch, and the paths that it reads.
func (r *Registry) Readers(ctx context.Context, caller *auth.Caller, stream, branch string, visit func(Consumer, compat.Paths)) error {
	if err := checkBranchRef(stream, branch); err != nil {
		return err
	}
	s, err := r.sync(ctx, caller, stream)
	if err != nil {
		return err
	}
	b, err := s.liveBranch(auth.Reader, branch)
	if err != nil {
		return err
	}
	for _, c := range s.consumersOf(b.Name) {
		if consumer := consumerOn(b, c); !consumer.Behind {
			reader, err := s.unnumbered(ctx, c.Schema)
			if err != nil {
				return err
			}
			visit(consumer, compat.PathsOf(reader.Parsed))
		}
	}
	return nil
}
