package model

import (
	"time"

	"github.com/streamschema/registry/schema"
)

// Person is a caller, as it is recorded. Only the ID tells two apart.
type Person struct{ ID, Name string }

// Consumer is a program that reads a branch, with the schema that it reads records with.
type Consumer struct {
	Stream, Branch, Name string
	Contact              string
	// Owner first declared it, and may change it.
	Owner Person
	// Fields are the paths that it was declared with. If there are none, it was declared with a
	// schema of its own, as OwnSchema says, or else with all fields.
	Fields    []string
	OwnSchema bool
	// Schema names its reader schema, which has no id.
	Schema schema.Fingerprint
	// Version and Epoch are those of the head that it was declared against.
	Version, Epoch int32
	CreateTime     time.Time
	UpdateTime     time.Time
	RetireTime     time.Time // zero unless it is retired
}

// ConsumerKey returns a consumer's key in [Stream.Consumers]. Keys sort by branch, and then by name.
func ConsumerKey(branch, name string) string { return branch + " " + name }

// Retired reports whether the declaration has ended.
func (c *Consumer) Retired() bool { return !c.RetireTime.IsZero() }
