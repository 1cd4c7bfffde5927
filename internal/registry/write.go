package registry

import (
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// A writer commits decisions about one stream at a time.
type writer struct {
	streams streams
	queues  queues
}

// A mutator works out what to commit from a stream's state, which is nil if there is nothing. It may be
// asked several times, and stores nothing itself.
type mutator func(*state.Stream) (*store.Mutation, error)

// write asks for a mutation and, unless it is a dry run, commits that. It holds no database lock while
// it decides: the commit fails if the stream has moved on, and then it decides again.
//
// It first trusts memory, which may be behind. A commit proves that it was not. A refusal or a no-op commits
// nothing, so it stands only once the read barrier has been passed.
func (w *writer) write(ctx context.Context, caller *auth.Caller, stream string, dryRun bool, decide mutator) error {
	if dryRun {
		s, err := w.streams.current(ctx, caller, stream)
		if err == nil {
			_, err = decide(s)
		}
		return err
	}
	for synced := false; ; synced = true {
		a, err := w.attempt(ctx, caller, stream, decide)
		if err != nil || a.committed {
			return err
		}
		if a.wroteNothing && synced {
			return a.refusal
		}
		now, err := w.streams.now(ctx)
		if err != nil {
			return err
		}
		if a.wroteNothing && !a.sawTopics && now.Stream(stream) == a.saw {
			return a.refusal
		}
	}
}

// An attempt is what came of one decision. If neither flag is set, the stream had moved on.
type attempt struct {
	committed bool
	// wroteNothing is set if the decision was a no-op, or failed with the error refusal. saw is the stream
	// that it was made from.
	wroteNothing bool
	refusal      error
	saw          *model.Stream
	// sawTopics is set if the decision also rests on other streams' topics.
	sawTopics bool
}

// A topicSpy notes whether a decision has asked who has a topic.
type topicSpy struct {
	state.Topics
	asked bool
}

func (s *topicSpy) TopicHolder(topic string) (model.Ref, bool) {
	s.asked = true
	return s.Topics.TopicHolder(topic)
}

// attempt decides and commits once. This process's writers to one stream take turns, since all
// but one of them would only conflict.
func (w *writer) attempt(ctx context.Context, caller *auth.Caller, stream string, decide mutator) (attempt, error) {
	load.ReleaseSchemas(ctx) // which an earlier attempt may hold, and the writer ahead may need
	leave, err := w.queues.enter(ctx, stream)
	if err != nil {
		return attempt{}, err
	}
	defer leave()
	if w.streams.feed.Err() != nil {
		return attempt{}, nil // wait for the database together, not one after another
	}
	at := w.streams.inMemory()
	topics := &topicSpy{Topics: at}
	mutation, err := decide(state.New(stream, at.Stream(stream), caller, at.View, topics, at.settings))
	if err != nil || mutation == nil {
		return attempt{wroteNothing: true, refusal: err, saw: at.Stream(stream), sawTopics: topics.asked}, nil
	}
	load.ReleaseSchemas(ctx) // or reads of large schemas would wait for the database too
	committed, err := w.streams.feed.Commit(ctx, mutation)
	return attempt{committed: committed}, err
}
