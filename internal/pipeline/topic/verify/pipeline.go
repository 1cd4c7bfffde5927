package verify

import (
	"time"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/source"
	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// A Pipeline is the systems that a command reads, and how their records are read.
type Pipeline struct {
	Cluster *topic.Cluster
	// Registry has the records' schemas, and is not the proxy. It is nil for topics that have none.
	Registry *upstream.Caller
	// Timeout bounds the calls for one schema.
	Timeout time.Duration

	HasRawKeys  bool
	Placeholder string

	// Source, unless nil, has the table, whose name is found from the topic's unless Table gives it.
	Source *source.Database
	Table  string

	// Progress is told of each long step. total is 0 if it is not known.
	Progress func(step string, total int64) Bar
}

// Close ends its connections.
func (p Pipeline) Close() {
	p.Cluster.Close()
	if p.Source != nil {
		p.Source.Close()
	}
}
