package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// A move asks for a branch to get a new head. Every call that gives one makes a move, and only
// [scope.apply] carries it out.
type move struct {
	kind model.EventKind
	// branch has its settings to come, and its present head, which is nil if the name is new.
	branch model.Branch
	schema *model.Schema
	// source is the text or message that the caller sent, if the schema came from one.
	source          *schema.Source
	verdict         Verdict
	acknowledgement Acknowledgement
	// newEpoch forces an epoch, which otherwise only an acknowledged change starts.
	newEpoch bool
	message  string
	from     *model.Version
	// remedy tells the caller where acknowledge goes.
	remedy string
}

// apply passes a move through the gate, and starts the mutation that makes it.
func (s *scope) apply(m move) (*Outcome, error) {
	gated := m.verdict.Findings.Rules(schema.Gated)
	if m.acknowledgement.given() && len(gated) > 0 {
		m.newEpoch = true
	}
	m.completeVerdict()
	if err := m.checkAcknowledged(gated); err != nil {
		return nil, err
	}
	if m.verdict.Findings.Has(schema.Breaking) {
		return nil, &RefusedError{Verdict: m.verdict}
	}
	for i := range m.verdict.Findings {
		if f := &m.verdict.Findings[i]; f.Severity == schema.Gated {
			f.Hint = "this was acknowledged"
		}
	}
	return &Outcome{Version: s.addVersion(m, gated), Created: true, Verdict: m.verdict}, nil
}

// completeVerdict adds the findings of the schema's own text, and puts all in order.
func (m *move) completeVerdict() {
	if m.newEpoch {
		compat.DowngradeToWarnings(m.verdict.Findings)
	}
	if m.source != nil {
		m.source.Locate(m.verdict.Findings)
		m.verdict.Findings = append(m.verdict.Findings, m.source.Findings...)
	}
	m.verdict.Findings.Sort()
}

// checkAcknowledged returns an error unless the caller has listed exactly the gated rules that fire.
func (m *move) checkAcknowledged(gated []string) error {
	for _, rule := range gated {
		if !slices.Contains(m.acknowledgement.Rules, rule) {
			remedy := fmt.Sprintf(`To start a new epoch, which consumers must replay, %s with acknowledge ["%s"] and a reason.`,
				m.remedy, strings.Join(gated, `", "`))
			return &RefusedError{Verdict: m.verdict, Remedy: remedy}
		}
	}
	return m.acknowledgement.allFired(gated)
}

// addVersion starts the mutation that gives the move's branch its new head.
func (s *scope) addVersion(m move, acknowledged []string) Version {
	note := model.Note{Message: m.message, Reason: m.acknowledgement.Reason, Acknowledged: acknowledged}
	if m.from != nil {
		note.SourceBranch, note.SourceVersion = m.from.Branch, m.from.Number
	}
	mutation := s.mutate(m.kind, m.branch.Name, note)
	mutation.Schema = m.schema

	version := &model.Version{Number: 1, Fingerprint: m.schema.Fingerprint, StartsEpoch: m.newEpoch}
	if head := m.branch.Head; head != nil {
		version.Number = head.Number + 1
		version.Epoch = head.Epoch
		version.KeySchemaID = head.KeySchemaID
	}
	if m.newEpoch {
		version.Epoch++
		version.KeySchemaID = 0 // the store fills it in, if there is a key
		m.branch.EpochStart = version.Number
		if key := m.schema.Parsed.KeySchema(); key != nil {
			mutation.KeySchema = model.NewSchema(key)
		}
	}
	mutation.Event.Attach(version)
	m.branch.FirstVersion = cmp.Or(m.branch.FirstVersion, version.Number)
	m.branch.Head = version
	return Version{Version: version, Schema: m.schema, On: mutation.PutBranch(m.branch)}
}

// expectHead fails unless expected is 0 or the number of the head.
func expectHead(head Ref, expected int32) error {
	if expected == 0 || expected == head.Number {
		return nil
	}
	return errorf(Outdated, "HEAD_MOVED", "the head of %s@%s is version %d, not %d; look at what has changed, and try again",
		head.Stream, head.Branch, head.Number, expected)
}
