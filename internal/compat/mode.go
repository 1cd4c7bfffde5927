package compat

import (
	"strings"

	"github.com/streamschema/registry/schema"
)

// Mode says which changes a branch takes. Its values are stored.
type Mode string

// The modes. Backward means that the new schema reads old records, and forward that old schemas
// read new records. A transitive mode looks at the whole epoch, and a plain one at the head.
const (
	None               Mode = "NONE"
	Backward           Mode = "BACKWARD"
	BackwardTransitive Mode = "BACKWARD_TRANSITIVE"
	Forward            Mode = "FORWARD"
	ForwardTransitive  Mode = "FORWARD_TRANSITIVE"
	Full               Mode = "FULL"
	FullTransitive     Mode = "FULL_TRANSITIVE"

	// DefaultMode is transitive because a stream keeps its old records.
	DefaultMode = BackwardTransitive
)

// Modes returns every mode.
func Modes() []Mode {
	return []Mode{None, Backward, BackwardTransitive, Forward, ForwardTransitive, Full, FullTransitive}
}

// Transitive reports whether the mode looks past the head.
func (m Mode) Transitive() bool { return m != m.plain() }

func (m Mode) plain() Mode { return Mode(strings.TrimSuffix(string(m), "_TRANSITIVE")) }

// beyondHead returns the mode that holds for the versions before the head.
func (m Mode) beyondHead() Mode {
	if m.Transitive() {
		return m
	}
	return None
}

// directions says which ways a schema must be compatible.
type directions struct{ backward, forward bool }

func (m Mode) directions() directions {
	plain := m.plain()
	return directions{backward: plain == Backward || plain == Full, forward: plain == Forward || plain == Full}
}

// readable reports whether a change of type leaves values readable in these directions.
func (d directions) readable(before, after schema.Type) bool {
	return (!d.backward || widens(before, after)) && (!d.forward || widens(after, before))
}
