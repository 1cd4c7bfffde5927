package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Limits on arguments, in bytes or items.
const (
	maxStreamName   = 249 // as for a Kafka topic
	maxBranchName   = 200
	maxText         = 4096
	maxLabels       = 64
	maxLabelKey     = 128
	maxLabelValue   = 256
	maxAcknowledged = 32
	maxConsumerName = 128
	maxContact      = 256
	maxFieldPaths   = 64 << 10
	maxWaived       = 64 << 10
)

// firstOf returns the first error that is not nil.
func firstOf(errs ...error) error { return cmp.Or(errs...) }

// CheckStreamName returns an error unless name can name a stream.
func CheckStreamName(name string) error { return checkName("stream", name, maxStreamName, "._-") }

func checkBranchName(field, name string) error { return checkName(field, name, maxBranchName, "._/-") }

// checkBranchOrDefault also takes the empty name.
func checkBranchOrDefault(field, name string) error {
	if name == "" {
		return nil
	}
	return checkBranchName(field, name)
}

func checkName(field, name string, limit int, punctuation string) error {
	foreign := func(r rune) bool {
		return ('a' > r || r > 'z') && ('A' > r || r > 'Z') && ('0' > r || r > '9') && !strings.ContainsRune(punctuation, r)
	}
	switch {
	case name == "":
		return Invalid(field, "is required")
	case len(name) > limit:
		return Invalid(field, "is longer than %d characters", limit)
	case strings.ContainsFunc(name, foreign):
		return Invalid(field, "%s may hold only A-Z, a-z, 0-9 and the characters %s", text.Quote(name), punctuation)
	case name == "." || name == "..":
		return Invalid(field, "may not be %q", name)
	}
	return nil
}

// Check returns an error unless the ref is well formed.
func (r Ref) Check() error {
	return firstOf(CheckStreamName(r.Stream), checkBranchOrDefault("branch", r.Branch), checkNumber("number", r.Number))
}

func checkBranchRef(stream, branch string) error { return Ref{Stream: stream, Branch: branch}.Check() }

func checkNumber(field string, n int32) error {
	if n < 0 {
		return Invalid(field, "may not be negative")
	}
	return nil
}

func checkText(field, s string) error { return checkTextUpTo(field, s, maxText) }

// checkTextUpTo refuses what Postgres would, so that both databases behave alike.
func checkTextUpTo(field, s string, limit int) error {
	switch {
	case len(s) > limit:
		return Invalid(field, "is longer than %d bytes", limit)
	case strings.ContainsRune(s, 0):
		return Invalid(field, "may not hold a NUL character")
	case !utf8.ValidString(s):
		return Invalid(field, "is not UTF-8")
	}
	return nil
}

func checkLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return Invalid("labels", "has more than %d entries", maxLabels)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if key == "" {
			return Invalid("labels", "has an empty key")
		}
		field := "labels[" + text.Quote(key) + "]"
		if err := firstOf(checkTextUpTo(field+" key", key, maxLabelKey), checkTextUpTo(field, labels[key], maxLabelValue)); err != nil {
			return err
		}
	}
	return nil
}

// MaxApprovals bounds what a branch can require, since it takes as many admins to lower it again.
const MaxApprovals = 10

// CheckApprovals returns an error unless a branch can require this many approvals.
func CheckApprovals(field string, n int32) error {
	if n < 1 || n > MaxApprovals {
		return Invalid(field, "must be from 1 to %d", MaxApprovals)
	}
	return nil
}

func checkMode(mode compat.Mode) error {
	if mode != "" && !slices.Contains(compat.Modes(), mode) {
		return Invalid("mode", "%s is not one of %v", text.Quote(string(mode)), compat.Modes())
	}
	return nil
}

// checkSchema refuses a schema that is absent or invalid.
func checkSchema(source *schema.Source) error {
	if source == nil {
		return Invalid("schema", "or schema_json is required")
	}
	return checkOptionalSchema(source)
}

func checkOptionalSchema(source *schema.Source) error {
	if source != nil && source.Schema == nil {
		return &RefusedError{Verdict: Verdict{Findings: source.Findings}}
	}
	return nil
}

// checkEvolution refuses a caller's schema whose defaults or former names are invalid.
func checkEvolution(source *schema.Source) error {
	if source == nil {
		return nil
	}
	faults := compat.Validate(source.Schema)
	if len(faults) == 0 {
		return nil
	}
	source.Locate(faults)
	return &RefusedError{Verdict: Verdict{Findings: append(faults, source.Findings...)}}
}

func required(field string, given bool, why string) error {
	if !given {
		return Invalid(field, "is required%s", why)
	}
	return nil
}
