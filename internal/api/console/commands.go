package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/text"
)

// A command is for pasting into a shell. It comes with all that must hold for it to work.
type command struct {
	Text string
	// Variables are those that must be set first.
	Variables []variable
	// Lacks is the role that it needs, if the caller does not have that.
	Lacks    auth.Role
	Proposes bool
}

type variable struct{ Name, Meaning string }

// A call is a command that would move a head, before it is known whether it must be proposed.
type call struct {
	verb      string
	arguments []string
	flags     []string
	reason    string
}

// registering returns the call that registers a file at the head that a verdict is about.
func registering(verdict change.Verdict, file string) call {
	return call{verb: "register", arguments: []string{text.Ref(verdict.Against.Stream, verdict.Against.Branch, 0), file}}
}

// merging returns the call for the merge that a verdict is about.
func merging(verdict change.Verdict) call {
	return call{verb: "merge", arguments: []string{verdict.Source.String()}, flags: []string{"--into", verdict.Against.Branch}}
}

func (c call) with(flags ...string) call {
	c.flags = slices.Concat(c.flags, flags)
	return c
}

// commandFor returns the command that makes a change, or else proposes it. It is nil if neither would do anything.
// Every exception is proposed, since that works for every role, on every branch, and also where a new topic is needed.
func (c call) commandFor(caller *auth.Caller, verdict change.Verdict) *command {
	isAllowed := verdict.Findings.Allowed()
	if verdict.Proposal != 0 || isAllowed && len(verdict.Changes) == 0 || !isAllowed && verdict.Remedy() == compat.NoRemedy {
		return nil
	}
	can := func(role auth.Role) bool { return caller.Can(role, verdict.Against.Stream, verdict.Against.Branch) }
	c = c.with("--expected-version", fmt.Sprint(verdict.Against.Number))
	cmd := &command{Proposes: !isAllowed || can(auth.Proposer) && !can(auth.Writer)}
	role := auth.Writer
	switch {
	case cmd.Proposes && c.reason == "":
		role, c = auth.Proposer, c.with("--propose", text.ReasonFlag)
		cmd.Variables = []variable{{"REASON", "why you ask, for the admins to read"}}
	case cmd.Proposes:
		role, c = auth.Proposer, c.with("--propose", "--reason", shellWord(c.reason))
	case c.reason != "":
		c = c.with("--message", shellWord(c.reason))
	}
	if !can(role) {
		cmd.Lacks = role
	}
	cmd.Text = c.String()
	return cmd
}

// A resolution is the two commands that get past a merge's conflicts. The file is edited between them.
type resolution struct{ Draft, File, Resolve string }

func resolutionFor(verdict change.Verdict) *resolution {
	const file = "merged.json"
	return &resolution{
		Draft:   merging(verdict).with("--dry-run", "--draft", file).String(),
		File:    file,
		Resolve: merging(verdict).with("--expected-version", fmt.Sprint(verdict.Against.Number), "--resolve", file).String(),
	}
}

// rekeyCommand returns the command that lands a proposal which needs a new topic.
func rekeyCommand(p *change.Proposal) *command {
	rekey := call{verb: "topic rekey", arguments: []string{text.Ref(p.Stream, p.Change.Branch, 0)}}
	return &command{
		Text: rekey.with("--proposal", fmt.Sprint(p.ID), `--to "${TOPIC:?}" --brokers "${BROKERS:?}" --upstream "${UPSTREAM:?}" --dry-run`).String(),
		Variables: []variable{
			{"TOPIC", "a name for the new topic"}, {"BROKERS", "Kafka’s HOST:PORT"}, {"UPSTREAM", "the URL of the registry behind the proxy"},
		},
	}
}

// String puts the arguments last if one of them would be taken for a flag.
func (c call) String() string {
	arguments, flags := strings.Join(c.arguments, " "), strings.Join(c.flags, " ")
	if slices.ContainsFunc(c.arguments, func(argument string) bool { return strings.HasPrefix(argument, "-") }) {
		return fmt.Sprintf("registry %s %s -- %s", c.verb, flags, arguments)
	}
	return fmt.Sprintf("registry %s %s \\\n  %s", c.verb, arguments, flags)
}

func shellWord(typed string) string { return text.ShellWord(text.Printable(typed)) }
