package model

import (
	"time"

	"github.com/streamschema/registry/schema"
)

// Version is one immutable state of a branch. It is stored within its event, which has what it leaves out.
type Version struct {
	Stream      string             `json:"-"`
	Branch      string             `json:"-"`
	Number      int32              `json:"number"`
	Epoch       int32              `json:"epoch"`
	StartsEpoch bool               `json:"startsEpoch,omitzero"`
	SchemaID    int32              `json:"schemaId"`
	KeySchemaID int32              `json:"keySchemaId,omitzero"` // 0 when there is no key
	Fingerprint schema.Fingerprint `json:"-"`
	// Origin, Note and Time are those of the event that made it.
	Origin EventKind `json:"-"`
	Note   `json:"-"`
	Time   time.Time `json:"-"`
}

// Use is a version that has some schema, or the first of an epoch that has it as its key schema.
type Use struct {
	Stream, Branch string
	Number, Epoch  int32
	AsKey          bool
}
