package model

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/streamschema/registry/internal/compat"
)

// Branch is a line of versions.
type Branch struct {
	Name string
	Mode compat.Mode
	// RequiredApprovals is how many admins an exception needs.
	RequiredApprovals int32
	// Parent and ParentVersion are what it was copied from, and zero for the default branch.
	Parent        string
	ParentVersion int32
	Base          MergeBase
	// FirstVersion is 1, unless the branch has taken the name of a deleted one.
	FirstVersion int32
	// EpochStart is the number of the current epoch's first version.
	EpochStart int32
	Head       *Version
	// GivenPlace is the current epoch's place, without the default that [Branch.Place] adds.
	GivenPlace compat.Place
	// Waivers are those of the current epoch's live versions, oldest first.
	Waivers []compat.Waiver
	// Retracted has the versions that reverts have undone, in any epoch, in rising order.
	Retracted  []Span
	CreateTime time.Time
	DeleteTime time.Time // zero unless it is deleted
}

// Deleted reports whether the branch is deleted.
func (b *Branch) Deleted() bool { return !b.DeleteTime.IsZero() }

// Protected reports whether an exception needs a proposal.
func (b *Branch) Protected() bool { return b.RequiredApprovals > 1 }

// Span is the versions from First to Last.
type Span struct {
	First int32 `json:"first"`
	Last  int32 `json:"last"`
}

// IsRetracted reports whether a revert has undone a version.
func (b *Branch) IsRetracted(number int32) bool {
	i := sort.Search(len(b.Retracted), func(i int) bool { return b.Retracted[i].Last >= number })
	return i < len(b.Retracted) && b.Retracted[i].First <= number
}

// LastRetracted returns the newest version that is retracted, or 0.
func (b *Branch) LastRetracted() int32 {
	if len(b.Retracted) == 0 {
		return 0
	}
	return b.Retracted[len(b.Retracted)-1].Last
}

// RetractAfter retracts the versions after a live one, up to the head, and with them their waivers.
func (b *Branch) RetractAfter(number int32) {
	b.Retracted = slices.DeleteFunc(slices.Clone(b.Retracted), func(s Span) bool { return s.First > number })
	b.Retracted = append(b.Retracted, Span{number + 1, b.Head.Number})
	b.Waivers = slices.DeleteFunc(slices.Clone(b.Waivers), func(w compat.Waiver) bool { return w.Version > number })
}

// Live yields the numbers of the current epoch's versions that are not retracted, newest first.
func (b *Branch) Live() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for number := b.Head.Number; number >= b.EpochStart; number-- {
			if !b.IsRetracted(number) && !yield(number) {
				return
			}
		}
	}
}

// MergeBase records when a branch and its parent were last joined, by a copy or a merge.
type MergeBase struct {
	// ParentVersion and ChildVersion are where the two stood just after.
	ParentVersion int32 `json:"parentVersion"`
	ChildVersion  int32 `json:"childVersion"`
	// IsChild says which of the two was the source, and so is the base of the next merge.
	IsChild bool `json:"isChild"`
}
