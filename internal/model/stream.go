// Package model holds the registry's resources as plain values. Once a value has been committed or
// loaded it never changes, and nor does anything that it points to, so values are shared freely.
//
// A type with JSON tags is stored under those names, in the database and in backups. A field may be
// renamed, but its tag never changes.
package model

import "time"

// Stream is a stream and all that belongs to it, at one moment.
type Stream struct {
	Name          string            `json:"name"`
	Description   string            `json:"description,omitzero"`
	Labels        map[string]string `json:"labels,omitempty"`
	DefaultBranch string            `json:"defaultBranch"`
	CreateTime    time.Time         `json:"createTime"`
	UpdateTime    time.Time         `json:"updateTime"`
	DeleteTime    time.Time         `json:"deleteTime,omitzero"` // zero unless it is deleted
	// Position is that of the stream's last event.
	Position Position `json:"position"`
	// Level is what a server must know to write to the stream.
	Level Level `json:"level,omitzero"`
	// Branches includes the deleted ones.
	Branches Map[Branch] `json:"-"`
	// Consumers includes the retired ones, by [ConsumerKey].
	Consumers Map[Consumer] `json:"-"`
	Proposals Proposals     `json:"-"`
}

// Deleted reports whether the stream is deleted.
func (s *Stream) Deleted() bool { return !s.DeleteTime.IsZero() }

// Now returns the time, as precisely as it is stored.
func Now() time.Time { return time.UnixMicro(time.Now().UnixMicro()).UTC() }

// Level says what a server must know in order to write to a stream. Servers of two releases share a
// database during an upgrade, and the older would write past rules that it has never heard of. So
// a stream's level rises when it first uses something new, and the database then refuses the
// writes of every server that knows less. Levels are stored, and a stream's never falls.
type Level int32

// The levels. Add one for each thing that a server must not ignore.
const (
	// FirstLevel is what the first release knows.
	FirstLevel Level = iota
	// EvolutionLevel adds defaults, renames, source types, waivers and reverts.
	EvolutionLevel
	// ReviewLevel adds consumers, proposals and protected branches.
	ReviewLevel
	// PlaceLevel adds places, and producers' notes on proposals.
	PlaceLevel

	// KnownLevel is what this release knows: the last of those above.
	KnownLevel Level = iota - 1
)

// Require raises the stream's level, unless it is that high already.
func (s *Stream) Require(level Level) { s.Level = max(s.Level, level) }
