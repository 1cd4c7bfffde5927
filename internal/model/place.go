package model

import "github.com/streamschema/registry/internal/compat"

// Place returns the place of the current epoch. A default branch that has been given no topic has
// its stream's name.
func (b *Branch) Place() compat.Place {
	place := b.GivenPlace
	if place.Topic == "" && b.Parent == "" {
		place.Topic = b.Head.Stream
	}
	return place
}

// TopicOf returns the topic that a branch keeps others from having. It is empty unless the branch
// exists, and neither it nor the stream is deleted.
func (s *Stream) TopicOf(branch string) string {
	b := s.Branches.Get(branch)
	if b == nil || b.Deleted() || s.Deleted() {
		return ""
	}
	return b.Place().Topic
}
