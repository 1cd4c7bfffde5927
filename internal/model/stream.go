// Package model holds the registry's resources as plain values. Once a value has been committed or
// loaded it never changes, and nor does anything that it points to, so values are shared freely.
package model

import "time"

// Stream is a stream and all that belongs to it, at one moment.
type Stream struct {
	Name          string
	Description   string
	Labels        map[string]string
	DefaultBranch string
	CreateTime    time.Time
	UpdateTime    time.Time
	DeleteTime    time.Time // zero unless it is deleted
	// Position is that of the stream's last event.
	Position Position
	// Branches includes the deleted ones.
	Branches map[string]*Branch
}

// Deleted reports whether the stream is deleted.
func (s *Stream) Deleted() bool { return !s.DeleteTime.IsZero() }

// Now returns the time, as precisely as it is stored.
func Now() time.Time { return time.UnixMicro(time.Now().UnixMicro()).UTC() }
