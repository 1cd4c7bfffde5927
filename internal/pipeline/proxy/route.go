package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

type routeKind string

const (
	readRoute         routeKind = "read"
	registrationRoute routeKind = "registration"
	// A producer that does not register finds its key's id by one of these two.
	keyLookUpRoute routeKind = "key look-up"
	latestKeyRoute routeKind = "latest key"
	// A key is registered under a subject that names no topic, and so has no stream.
	otherKeyRoute routeKind = "other key"
	// An indirect write can make a version without being a registration.
	indirectWriteRoute routeKind = "indirect write"
	otherWriteRoute    routeKind = "other write"
)

// A route is what a request asks for.
type route struct {
	kind routeKind
	// prefix is the start of the path, under which the upstream serves Confluent's API.
	prefix  string
	subject string
	// A request about a topic is of its key or of its value.
	topic string
	isKey bool
	// reason says why another write is not gated.
	reason string
}

// routeOf reads a path from its end, and as loosely as any registry does, so that no prefix or spelling skips the gate.
func routeOf(r *http.Request) route {
	path := segmentsOf(r.URL.EscapedPath())
	isPost := strings.EqualFold(r.Method, http.MethodPost)
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions

	if target, ok := subjectRoute(path, "versions"); ok && isPost && !strings.HasSuffix(target.prefix, "/compatibility") {
		switch {
		case target.topic != "":
			return target.as(registrationRoute)
		case strings.HasSuffix(target.subject, upstream.KeySuffix), strings.HasSuffix(target.subject, ".Key"): // as Debezium names a key's record
			return target.as(otherKeyRoute)
		}
		return route{kind: otherWriteRoute, subject: target.subject, reason: otherSubject}
	}
	if target, ok := subjectRoute(path); ok && isPost {
		if target.isKey && !strings.EqualFold(r.URL.Query().Get("deleted"), "true") { // which a consumer asks for
			return target.as(keyLookUpRoute)
		}
		return route{kind: readRoute}
	}
	for _, latest := range []string{"latest", "-1"} {
		if target, ok := subjectRoute(path, "versions", latest); ok && r.Method == http.MethodGet && target.isKey {
			return target.as(latestKeyRoute)
		}
	}
	switch {
	case isRead, isPost && slices.Contains(path, "compatibility") && slices.Contains(path, "versions"):
		return route{kind: readRoute}
	case r.Method != http.MethodDelete && slices.ContainsFunc(path, func(segment string) bool { return strings.HasPrefix(segment, "associations") }):
		return route{kind: indirectWriteRoute}
	}
	var subject string
	if i := slices.IndexFunc(path, func(segment string) bool { return segment == "subjects" || segment == "config" || segment == "mode" }); 0 <= i && i+1 < len(path) {
		subject = path[i+1]
	}
	if strings.HasSuffix(subject, upstream.KeySuffix) && path[len(path)-1] == "tags" {
		return route{kind: indirectWriteRoute, subject: subject}
	}
	return route{kind: otherWriteRoute, subject: subject, reason: administration}
}

func (r route) as(kind routeKind) route {
	r.kind = kind
	return r
}

// subjectRoute reports whether a path ends in "subjects", a subject and the given segments. The route has
// a topic only if the subject is a topic's, in the default context.
func subjectRoute(path []string, end ...string) (r route, ok bool) {
	at := len(path) - len(end) - 2
	if at < 0 || path[at] != "subjects" || !slices.Equal(path[at+2:], end) {
		return r, false
	}
	r.subject = strings.TrimPrefix(path[at+1], ":.:")
	hasContext := at >= 2 && path[at-2] == "contexts"
	inDefaultContext := !hasContext || strings.Trim(path[at-1], ":") == "."
	if hasContext && inDefaultContext {
		at -= 2
	}
	for _, segment := range path[:at] {
		r.prefix += "/" + url.PathEscape(segment)
	}
	if topic, isKey, isOfTopic := upstream.TopicOf(r.subject); isOfTopic && inDefaultContext {
		r.topic, r.isKey = topic, isKey
	}
	return r, true
}

// segmentsOf splits a path, without empty segments, dots, or the parameters that follow a semicolon.
func segmentsOf(escaped string) (segments []string) {
	for segment := range strings.SplitSeq(escaped, "/") {
		segment, _, _ = strings.Cut(segment, ";")
		segment, _ = url.PathUnescape(segment) // the server has checked it
		switch segment = strings.TrimSpace(segment); {
		case segment == ".." && len(segments) > 0:
			segments = segments[:len(segments)-1]
		case segment == "." && len(segments) > 0 && segments[len(segments)-1] == "contexts":
			segments = append(segments, segment)
		case segment != "" && segment != "." && segment != "..":
			segments = append(segments, segment)
		}
	}
	return segments
}
