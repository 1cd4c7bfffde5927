package registry

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/text"
)

// Acknowledgement lets gated changes through.
type Acknowledgement struct {
	// Rules must list exactly the GATED rules that fire.
	Rules  []string
	Reason string
}

func (a Acknowledgement) given() bool { return len(a.Rules) > 0 }

func (a Acknowledgement) check() error {
	if len(a.Rules) > maxAcknowledged {
		return Invalid("acknowledge", "lists more than %d rules", maxAcknowledged)
	}
	return firstOf(checkText("reason", a.Reason), required("reason", !a.given() || a.hasReason(), " with acknowledge"))
}

func (a Acknowledgement) hasReason() bool { return strings.TrimSpace(a.Reason) != "" }

// role returns the role that a call needs on the branch whose head it moves.
func (a Acknowledgement) role() auth.Role {
	if a.given() {
		return auth.Admin
	}
	return auth.Writer
}

// allFired refuses a blanket acknowledgement, which would let through a change that nobody has seen.
func (a Acknowledgement) allFired(gated []string) error {
	for _, rule := range a.Rules {
		if !slices.Contains(gated, rule) {
			return Invalid("acknowledge", "lists %s, which is not a GATED rule that this change breaks; list exactly %q", text.Quote(rule), gated)
		}
	}
	return nil
}
