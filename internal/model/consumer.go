package model

import (
	"time"

	"github.com/streamschema/registry/schema"
)

// Person is a caller, as it is recorded. Only the ID tells two apart.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Consumer is a program that reads a branch, with the schema that it reads records with.
type Consumer struct {
	Stream  string `json:"stream"`
	Branch  string `json:"branch"`
	Name    string `json:"name"`
	Contact string `json:"contact,omitzero"`
	// Owner first declared it, and may change it.
	Owner Person `json:"owner"`
	// Fields are the paths that it was declared with. If there are none, it was declared with a
	// schema of its own, as OwnSchema says, or else with all fields.
	Fields    []string `json:"fields,omitempty"`
	OwnSchema bool     `json:"ownSchema,omitzero"`
	// Schema names its reader schema, which has no id.
	Schema schema.Fingerprint `json:"schema"`
	// Version and Epoch are those of the head that it was declared against.
	Version    int32     `json:"version"`
	Epoch      int32     `json:"epoch"`
	CreateTime time.Time `json:"createTime"`
	UpdateTime time.Time `json:"updateTime"`
	RetireTime time.Time `json:"retireTime,omitzero"` // zero unless it is retired
}

// ConsumerKey returns a consumer's key in [Stream.Consumers]. Keys sort by branch, and then by name.
func ConsumerKey(branch, name string) string { return branch + " " + name }

// Retired reports whether the declaration has ended.
func (c *Consumer) Retired() bool { return !c.RetireTime.IsZero() }
