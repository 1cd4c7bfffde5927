package model

import (
	"time"

	"github.com/streamschema/registry/schema"
)

// Version is one immutable state of a branch.
type Version struct {
	Stream, Branch string
	Number, Epoch  int32
	StartsEpoch    bool
	SchemaID       int32
	KeySchemaID    int32 // 0 when there is no key
	Fingerprint    schema.Fingerprint
	// Origin, Note and Time are those of the event that made it.
	Origin EventKind
	Note
	Time time.Time
}

// Use is a version that has some schema, or the first of an epoch that has it as its key schema.
type Use struct {
	Stream, Branch string
	Number, Epoch  int32
	AsKey          bool
}
