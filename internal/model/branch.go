package model

import (
	"time"

	"github.com/streamschema/registry/internal/compat"
)

// Branch is a line of versions.
type Branch struct {
	Name string
	Mode compat.Mode
	// Parent and ParentVersion are what it was copied from, and zero for the default branch.
	Parent        string
	ParentVersion int32
	Base          MergeBase
	// FirstVersion is 1, unless the branch has taken the name of a deleted one.
	FirstVersion int32
	// EpochStart is the number of the current epoch's first version.
	EpochStart int32
	Head       *Version
	CreateTime time.Time
	DeleteTime time.Time // zero unless it is deleted
}

// Deleted reports whether the branch is deleted.
func (b *Branch) Deleted() bool { return !b.DeleteTime.IsZero() }

// MergeBase records when a branch and its parent were last joined, by a copy or a merge.
type MergeBase struct {
	// ParentVersion and ChildVersion are where the two stood just after.
	ParentVersion, ChildVersion int32
	// IsChild says which of the two was the source, and so is the base of the next merge.
	IsChild bool
}
