// Package argument checks the form of what callers send. Each check names the field at fault.
package argument

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text"
)

// Limits on arguments, in bytes or items.
const (
	MaxStreamName = 249 // as for a Kafka topic
	MaxBranchName = 200
	maxText       = 4096
	maxLabels     = 64
	maxLabelKey   = 128
	maxLabelValue = 256
)

// StreamName returns an error unless name can name a stream.
func StreamName(name string) error { return Topic("stream", name) }

// Topic returns an error unless name can name a Kafka topic.
func Topic(field, name string) error { return Name(field, name, MaxStreamName, "._-") }

// BranchName returns an error unless name can name a branch.
func BranchName(field, name string) error { return Name(field, name, MaxBranchName, "._/-") }

// BranchOrDefault also takes the empty name.
func BranchOrDefault(field, name string) error {
	if name == "" {
		return nil
	}
	return BranchName(field, name)
}

// Name returns an error unless a name has only letters, digits and some punctuation, and is no longer than limit.
func Name(field, name string, limit int, punctuation string) error {
	foreign := func(r rune) bool {
		return ('a' > r || r > 'z') && ('A' > r || r > 'Z') && ('0' > r || r > '9') && !strings.ContainsRune(punctuation, r)
	}
	switch {
	case name == "":
		return fault.Invalid(field, "is required")
	case len(name) > limit:
		return fault.Invalid(field, "is longer than %d characters", limit)
	case strings.ContainsFunc(name, foreign):
		return fault.Invalid(field, "%s may hold only A-Z, a-z, 0-9 and the characters %s", text.Quote(name), punctuation)
	case name == "." || name == "..":
		return fault.Invalid(field, "may not be %q", name)
	}
	return nil
}

// Ref returns an error unless a ref is well formed.
func Ref(r model.Ref) error {
	return fault.First(StreamName(r.Stream), BranchOrDefault("branch", r.Branch), Number("number", r.Number))
}

// Branch returns an error unless two names are those of a stream and a branch, which may be left out.
func Branch(stream, branch string) error { return Ref(model.Ref{Stream: stream, Branch: branch}) }

// Patterns is [Branch] for two names that may be patterns, or be left out.
func Patterns(stream, branch string) error {
	return fault.First(
		Name("stream", cmp.Or(stream, "*"), MaxStreamName, "._-*"),
		Name("branch", cmp.Or(branch, "*"), MaxBranchName, "._/-*"))
}

// Number refuses a negative number.
func Number(field string, n int32) error {
	if n < 0 {
		return fault.Invalid(field, "may not be negative")
	}
	return nil
}

// Text refuses free text that is long or cannot be stored.
func Text(field, s string) error { return TextUpTo(field, s, maxText) }

// TextUpTo refuses what Postgres would, so that both databases behave alike.
func TextUpTo(field, s string, limit int) error {
	switch {
	case len(s) > limit:
		return fault.Invalid(field, "is longer than %d bytes", limit)
	case strings.ContainsRune(s, 0):
		return fault.Invalid(field, "may not hold a NUL character")
	case !utf8.ValidString(s):
		return fault.Invalid(field, "is not UTF-8")
	}
	return nil
}

// Labels returns an error unless a stream can have these labels.
func Labels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return fault.Invalid("labels", "has more than %d entries", maxLabels)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if key == "" {
			return fault.Invalid("labels", "has an empty key")
		}
		field := "labels[" + text.Quote(key) + "]"
		if err := fault.First(TextUpTo(field+" key", key, maxLabelKey), TextUpTo(field, labels[key], maxLabelValue)); err != nil {
			return err
		}
	}
	return nil
}

// MaxApprovals bounds what a branch can require, since it takes as many admins to lower it again.
const MaxApprovals = 10

// Approvals returns an error unless a branch can require this many approvals.
func Approvals(field string, n int32) error {
	if n < 1 || n > MaxApprovals {
		return fault.Invalid(field, "must be from 1 to %d", MaxApprovals)
	}
	return nil
}

// Mode refuses a mode that does not exist. It may be left out.
func Mode(mode compat.Mode) error {
	if mode != "" && !slices.Contains(compat.Modes(), mode) {
		return fault.Invalid("mode", "%s is not one of %v", text.Quote(string(mode)), compat.Modes())
	}
	return nil
}

// Required returns an error unless an argument is given. why follows the words "is required".
func Required(field string, given bool, why string) error {
	if !given {
		return fault.Invalid(field, "is required%s", why)
	}
	return nil
}
