package verify

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
)

// addScattered is for a key that has several parts.
func (s *survey) addScattered(key *changelog.Key, winner *changelog.Part) {
	parts := make([]*changelog.Part, len(key.Parts))
	for i := range parts {
		parts[i] = &key.Parts[i]
	}
	slices.SortFunc(parts, func(a, b *changelog.Part) int {
		return cmp.Or(cmp.Compare(a.First.Time, b.First.Time), cmp.Compare(a.Form, b.Form))
	})
	var ends []changelog.Position
	var partitions []int32
	for _, p := range parts {
		ends = append(ends, p.End)
		if !slices.Contains(partitions, p.End.Partition) {
			partitions = append(partitions, p.End.Partition)
			s.partitions[p.End.Partition].Keys++
		}
	}
	staysAlive := slices.ContainsFunc(parts, func(p *changelog.Part) bool { return p != winner && p.IsLive() })
	note := func(kind caseKind, since *changelog.Part) {
		s.tallies.Of(topicCase{kind: kind}).Add(since.First, s.example(key, ends...))
	}

	if i := slices.IndexFunc(parts, func(p *changelog.Part) bool { return p.End.Partition != partitions[0] }); i >= 0 {
		note(isSplit, parts[i])
		if staysAlive && !winner.IsLive() {
			note(isSplitGhost, parts[i])
		}
		for _, partition := range partitions {
			s.partitions[partition].Split++
		}
		s.sample(parts)
	}
	if i := slices.IndexFunc(parts, func(p *changelog.Part) bool { return !bytes.Equal(p.Bytes, parts[0].Bytes) }); i >= 0 {
		note(isRespelled, parts[i])
		switch {
		case staysAlive && winner.IsLive():
			note(isRespelledTwin, parts[i])
		case staysAlive:
			note(isRespelledGhost, parts[i])
		}
		for _, p := range parts {
			s.byKeyForm[p.Form].respelled++
		}
	}
}

// sample keeps the parts of a key, until there are enough to tell partitioners apart. Keys come in the order of their hashes.
func (s *survey) sample(parts []*changelog.Part) {
	const enough = 500
	if len(s.splitParts[parts[0].Form]) >= enough && len(s.splitParts[parts[len(parts)-1].Form]) >= enough {
		return
	}
	for _, p := range parts {
		if len(s.splitParts[p.Form]) < 2*enough {
			s.splitParts[p.Form] = append(s.splitParts[p.Form], placedKey{bytes.Clone(p.Bytes), p.First})
		}
	}
}
