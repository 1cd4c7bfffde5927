package state

import (
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
)

// Topics says which live branch, of any stream, has a topic. In a server it is a feed's snapshot.
type Topics interface {
	TopicHolder(topic string) (model.Ref, bool)
}

// TopicTaken is the reason of the error for a change that would give two live branches one topic.
const TopicTaken = "TOPIC_TAKEN"

// CheckTopicFree returns an error if a live branch has a topic. It names that only to a caller who may read it.
func (s *Stream) CheckTopicFree(topic string) error {
	holder, taken := s.topics.TopicHolder(topic)
	if holder.Stream == s.Name { // a pending mutation may have freed it
		taken = s.TopicOf(holder.Branch) == topic
	}
	if !taken {
		return nil
	}
	name := "another branch"
	if s.Caller.Can(auth.Reader, holder.Stream, holder.Branch) {
		name = holder.String()
	}
	return fault.New(fault.Precondition, TopicTaken, "%s has the topic %s, and no two live branches may have one topic; first give it another, or delete it", name, topic)
}
