package feed

import "github.com/streamschema/registry/internal/model"

// indexTopics brings the index of topics up to date with the branches that changed names. old may be nil.
func (v *View) indexTopics(old, stream *model.Stream, changed []string) {
	for _, name := range changed {
		var was string
		if old != nil {
			was = old.TopicOf(name)
		}
		is, branch := stream.TopicOf(name), model.Ref{Stream: stream.Name, Branch: name}
		if was == is {
			continue
		}
		// An update's streams come in any order, so the topic's next holder may be there already.
		if holder, _ := v.topics.Get(was); holder == branch {
			v.topics.Delete(was)
		}
		if is != "" {
			v.topics.Set(is, branch)
		}
	}
}

// TopicHolder returns the live branch that has a topic, and reports whether there is one.
func (s *Snapshot) TopicHolder(topic string) (model.Ref, bool) { return s.topics.Get(topic) }
