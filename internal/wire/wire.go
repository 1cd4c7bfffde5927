// Package wire maps findings, changes, modes, places and schemas to protobuf and back.
//
// A schema's plain fields are decoded by hand. With the stock library, a check takes a quarter more CPU.
package wire

import (
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/schema"
)

// Each enum value is named as its Go constant's text, behind a prefix.
const (
	severityPrefix  = "SEVERITY_"
	changePrefix    = "CHANGE_KIND_"
	modePrefix      = "COMPATIBILITY_MODE_"
	eventKindPrefix = "EVENT_KIND_"
)

// Findings returns findings as messages.
func Findings(findings schema.Findings) []*pb.Finding {
	messages := make([]*pb.Finding, len(findings))
	for i, f := range findings {
		messages[i] = &pb.Finding{
			Rule: f.Rule, Severity: pb.Severity(pb.Severity_value[severityPrefix+string(f.Severity)]),
			Path: f.Path, Message: f.Message, Hint: f.Hint,
			AgainstVersion: f.AgainstVersion, Pointer: f.Pointer, Line: f.Line, Column: f.Column,
		}
	}
	return messages
}

// FromFindings undoes [Findings].
func FromFindings(messages []*pb.Finding) schema.Findings {
	var findings schema.Findings
	for _, m := range messages {
		findings = append(findings, schema.Finding{
			Rule: m.GetRule(), Severity: schema.Severity(strings.TrimPrefix(m.GetSeverity().String(), severityPrefix)),
			Path: m.GetPath(), Message: m.GetMessage(), Hint: m.GetHint(),
			AgainstVersion: m.GetAgainstVersion(), Pointer: m.GetPointer(), Line: m.GetLine(), Column: m.GetColumn(),
		})
	}
	return findings
}

// Changes returns changes as messages.
func Changes(changes []compat.Change) []*pb.Change {
	messages := make([]*pb.Change, len(changes))
	for i, c := range changes {
		messages[i] = &pb.Change{Kind: pb.ChangeKind(pb.ChangeKind_value[changePrefix+string(c.Kind)]), Path: c.Path, Before: c.Before, After: c.After}
	}
	return messages
}

// Mode returns a mode as an enum value; the empty mode is unspecified.
func Mode(mode compat.Mode) pb.CompatibilityMode {
	return pb.CompatibilityMode(pb.CompatibilityMode_value[modePrefix+string(mode)])
}

// FromMode undoes [Mode]. A value that is not in the enum becomes its digits, which are no mode.
func FromMode(mode pb.CompatibilityMode) compat.Mode {
	if mode == pb.CompatibilityMode_COMPATIBILITY_MODE_UNSPECIFIED {
		return ""
	}
	return compat.Mode(strings.TrimPrefix(mode.String(), modePrefix))
}

// EventKind returns the enum value for a kind's name.
func EventKind(kind string) pb.EventKind {
	return pb.EventKind(pb.EventKind_value[eventKindPrefix+kind])
}

// FromEventKind undoes [EventKind].
func FromEventKind(kind pb.EventKind) string {
	return strings.TrimPrefix(kind.String(), eventKindPrefix)
}
