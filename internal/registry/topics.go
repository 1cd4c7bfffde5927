package registry

import (
	"context"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text"
)

// FindTopic returns the live branch that has a topic.
func (r *Registry) FindTopic(ctx context.Context, caller *auth.Caller, topic string) (*model.Branch, error) {
	if err := argument.Topic("topic", topic); err != nil {
		return nil, err
	}
	now, err := r.streams.now(ctx)
	if err != nil {
		return nil, err
	}
	holder, found := now.TopicHolder(topic)
	if found && caller.Can(auth.Reader, holder.Stream, holder.Branch) {
		return now.state(caller, holder.Stream).LiveBranch(auth.Reader, holder.Branch)
	}

	// Only those who may read a stream of the topic's name learn any more.
	namesake := now.state(caller, topic)
	branch, err := namesake.LiveBranch(auth.Reader, "")
	switch {
	case fault.HasCode(err, fault.Denied):
		return nil, err
	case found:
		return nil, fault.New(fault.Denied, "PERMISSION_DENIED", "%s needs the reader role on the branch that has the topic %s", text.Quote(caller.Name), topic)
	case !namesake.Exists() && hasLeft(now, topic):
		return nil, fault.New(fault.Precondition, "TOPIC_MOVED", "no branch has the topic %s; the one that had it has moved to another", topic)
	case !namesake.Exists():
		return nil, fault.New(fault.NotFound, "TOPIC_NOT_FOUND", "no branch has the topic %s", topic)
	case err != nil:
		return nil, err
	}
	return nil, fault.New(fault.Precondition, "TOPIC_MOVED", "no branch has the topic %s; the stream of that name has the topic %s", topic, branch.Place().Topic)
}

// hasLeft reports whether a live branch has had a topic. It looks at every branch, which is only for a topic that none has.
func hasLeft(now moment, topic string) bool {
	for stream := range now.Streams("", "") {
		for name, branch := range stream.Branches.All() {
			if branch.GivenPlace.Former != "" && stream.TopicOf(name) != "" && slices.Contains(branch.GivenPlace.FormerTopics(), topic) {
				return true
			}
		}
	}
	return false
}
