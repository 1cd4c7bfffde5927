package console

import (
	"fmt"
	"strings"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

const proposeFlags = " --propose " + text.ReasonFlag

// mustPropose reports whether a proposal is the way forward for a refused change, and none is open.
func mustPropose(verdict registry.Verdict) bool {
	return verdict.RequiredApprovals > 1 && verdict.Proposal == 0 && verdict.OldVersion == 0 && compat.NeedsException(verdict.Findings)
}

// registerCommand returns the command that would apply or propose the schema in the file STREAM.json.
// It is empty if none would.
func registerCommand(verdict registry.Verdict, allowRemoval bool) string {
	head := verdict.Against
	verb, flags := "register", fmt.Sprint("--expected-version ", head.Number)
	removal := ""
	if allowRemoval {
		removal = " --allow-removal"
	}
	switch gated := verdict.Findings.Rules(schema.Gated); {
	case mustPropose(verdict):
		flags += removal + proposeFlags
	case verdict.Findings.Allowed() && len(verdict.Changes) > 0:
		flags += removal
	case len(gated) > 0 && verdict.OldVersion == 0 && verdict.RequiredApprovals <= 1:
		verb = "reset"
		flags += " --acknowledge " + strings.Join(gated, ",") + " " + text.ReasonFlag
	default:
		return ""
	}
	return commandLine(verb, text.Ref(head.Stream, head.Branch, 0)+" "+head.Stream+".json", flags)
}

// proposeMergeCommand returns the command that would propose the merge that a verdict is about.
func proposeMergeCommand(verdict registry.Verdict) string {
	flags := fmt.Sprintf("--into %s --expected-version %d", verdict.Against.Branch, verdict.Against.Number)
	return commandLine("merge", verdict.Source.String(), flags+proposeFlags)
}

// commandLine puts the arguments last if they would be taken for a flag.
func commandLine(verb, arguments, flags string) string {
	if strings.HasPrefix(arguments, "-") {
		return fmt.Sprintf("registry %s %s -- %s", verb, flags, arguments)
	}
	return fmt.Sprintf("registry %s %s \\\n  %s", verb, arguments, flags)
}
