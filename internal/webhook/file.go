package webhook

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/settings"
	"github.com/streamschema/registry/internal/wire"
)

const (
	defaultTimeout = 10 * time.Second
	// minKeyBytes is the least that the Standard Webhooks specification allows.
	minKeyBytes = 24
)

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// ReadFile reads a file of webhooks, in JSON or YAML. It contacts none of them.
func ReadFile(path string) ([]Hook, error) {
	file, root, err := settings.Open(path)
	if err != nil {
		return nil, err
	}
	f := hooksFile{file}
	f.Object(root, "console_url", "webhooks")
	consoleURL := f.consoleURL(f.Required(root, "console_url"))
	var hooks []Hook
	for _, entry := range f.List(root, "webhooks") {
		hook := f.hook(&entry)
		hook.consoleURL = consoleURL
		if slices.ContainsFunc(hooks, func(earlier Hook) bool { return earlier.Name == hook.Name }) {
			f.Fail(&entry, "an earlier webhook has the same name")
		}
		hooks = append(hooks, hook)
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return hooks, nil
}

// A hooksFile reads the parts of a file of webhooks.
type hooksFile struct{ *settings.File }

func (f hooksFile) consoleURL(member *document.Node) string {
	address := strings.TrimSuffix(strings.TrimSuffix(f.Text(member), "/"), "/ui")
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || address != "https://"+parsed.Host && address != "http://"+parsed.Host {
		f.Fail(member, "console_url must be an https:// or http:// address with no path, such as https://registry.example.com")
	}
	return address
}

func (f hooksFile) hook(entry *document.Node) Hook {
	f.Object(entry, "name", "format", "url", "url_file", "secret_file", "streams", "kinds", "timeout")
	return Hook{
		Name: f.name(f.Required(entry, "name")), url: f.address(entry), format: f.format(entry), timeout: f.timeout(entry),
		streams: f.patterns(entry, "streams", f.stream), kinds: f.patterns(entry, "kinds", f.kind),
	}
}

func (f hooksFile) name(member *document.Node) string {
	name := f.Text(member)
	if !validName.MatchString(name) {
		f.Fail(member, "a name has up to 64 letters, digits, dots, hyphens and underscores")
	}
	return name
}

func (f hooksFile) address(entry *document.Node) string {
	member, read := entry.Member("url"), f.Text
	file := entry.Member("url_file")
	if (member == nil) == (file == nil) {
		f.Fail(entry, "give either url or url_file")
		return ""
	}
	if file != nil {
		member, read = file, f.Secret
	}
	address := read(member)
	if parsed, err := url.Parse(address); err != nil || !text.IsSecure(parsed) || parsed.User != nil || strings.ContainsAny(address, "# ") {
		f.Fail(member, "the url must be an https:// address, or http:// on loopback, with no user or fragment")
	}
	return address
}

func (f hooksFile) format(entry *document.Node) format {
	switch f.Optional(entry, "format", "standard") {
	case "standard":
		if entry.Member("secret_file") == nil {
			f.Fail(entry, "secret_file is missing; for Slack, which needs none, write format: slack")
		}
		return standard{key: f.key(f.Required(entry, "secret_file"))}
	case "slack":
		if member := entry.Member("secret_file"); member != nil {
			f.Fail(member, "a Slack message is not signed, so it takes no secret_file")
		}
		return slack{}
	}
	f.Fail(f.Required(entry, "format"), "format must be standard or slack")
	return nil
}

func (f hooksFile) key(file *document.Node) []byte {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(f.Secret(file), "whsec_"))
	if err != nil || len(key) < minKeyBytes {
		f.Fail(file, "the secret must be at least %d bytes in base64, with or without whsec_ before it; 'openssl rand -base64 32' makes one", minKeyBytes)
	}
	return key
}

func (f hooksFile) timeout(entry *document.Node) time.Duration {
	member := entry.Member("timeout")
	if member == nil {
		return defaultTimeout
	}
	timeout, err := time.ParseDuration(member.Text)
	if err != nil || timeout < time.Second || timeout > time.Minute {
		f.Fail(member, "timeout must be from 1s to 60s")
	}
	return timeout
}

// patterns reads a list that selects everything if it is left out.
func (f hooksFile) patterns(entry *document.Node, name string, read func(*document.Node) string) []string {
	if entry.Member(name) == nil {
		return []string{"*"}
	}
	var patterns []string
	for _, item := range f.List(entry, name) {
		patterns = append(patterns, read(&item))
	}
	return patterns
}

func (f hooksFile) stream(item *document.Node) string {
	pattern := f.Text(item)
	if argument.Patterns(pattern, "") != nil {
		f.Fail(item, "expected a stream's name, or a pattern with *")
	}
	return pattern
}

// kind reads a kind of event as the command line or the API spells it.
func (f hooksFile) kind(item *document.Node) string {
	word, words := wire.EventKindWord(f.Text(item)), wire.EventKindWords()
	if !slices.ContainsFunc(words, func(kind string) bool { return text.Matches(word, kind) }) {
		f.Fail(item, "this matches no kind of event; %s", text.DidYouMean(word, slices.Values(words), "the kinds are "+strings.Join(words, ", ")))
	}
	return word
}
