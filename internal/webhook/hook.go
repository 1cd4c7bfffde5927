// Package webhook posts the log's events to the addresses in an operator's file, at least once and in order.
package webhook

import (
	"net/http"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

// Hook is one receiver, and the events that it wants.
type Hook struct {
	// Name is the key of its position in the database. Logs and metrics have it in place of the URL,
	// which may be a secret.
	Name    string
	url     string
	format  format
	timeout time.Duration
	// streams and kinds are patterns.
	streams, kinds []string
	// consoleURL is where people reach the server, with no slash at its end.
	consoleURL string
}

// A format makes the body of a post, and the headers that it needs.
type format interface {
	encode(n notice) (body []byte, header http.Header, err error)
}

func (h Hook) wants(e model.Event) bool {
	return matchesAny(h.streams, e.Stream) && matchesAny(h.kinds, wire.EventKindWord(string(e.Kind)))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return text.Matches(pattern, name) })
}
