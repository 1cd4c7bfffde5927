// Package schematest gives tests their schemas: a short notation, random generators, and cases
// that both the library and the server must pass.
package schematest

import (
	"bytes"
	_ "embed"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/streamschema/registry/schema"
)

var (
	//go:embed testdata/validate.jsonl
	validateCases []byte
	//go:embed testdata/gate.jsonl
	gateCases []byte
)

// ValidateCase is a schema file and the rules that it must get.
type ValidateCase struct {
	Name            string   `json:"name"`
	Text            string   `json:"text"`
	Invalid         []string `json:"invalid"`
	WarningsInclude []string `json:"warningsInclude"`
}

// GateCase is a change and the rules that it must get.
type GateCase struct {
	Name         string           `json:"name"`
	Mode         string           `json:"mode"`
	AllowRemoval bool             `json:"allowRemoval"`
	History      []*schema.Schema `json:"history"`
	Candidate    *schema.Schema   `json:"candidate"`
	Gated        []string         `json:"gated"`
	Breaking     []string         `json:"breaking"`
}

// ValidateCases returns the cases for validation.
func ValidateCases(t *testing.T) []ValidateCase {
	t.Helper()
	return load[ValidateCase](t, validateCases)
}

// GateCases returns the cases for the gate.
func GateCases(t *testing.T) []GateCase {
	t.Helper()
	return load[GateCase](t, gateCases)
}

func load[Case ValidateCase | GateCase](t *testing.T, lines []byte) []Case {
	t.Helper()
	var cases []Case
	for line := range bytes.Lines(lines) {
		var c Case
		if err := json.Unmarshal(line, &c, json.RejectUnknownMembers(true)); err != nil {
			t.Fatalf("case %d: %v", len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	return cases
}

// Verify fails the test unless the findings are what the case expects.
func (c ValidateCase) Verify(t *testing.T, findings schema.Findings) {
	t.Helper()
	sameSet(t, "INVALID rules", c.Invalid, findings.Rules(schema.Invalid))
	for _, rule := range c.WarningsInclude {
		if !slices.Contains(findings.Rules(schema.Warning), rule) {
			t.Errorf("no warning %s in %v", rule, findings)
		}
	}
}

// Verify fails the test unless the findings are what the case expects.
func (c GateCase) Verify(t *testing.T, findings schema.Findings) {
	t.Helper()
	sameSet(t, "GATED rules", c.Gated, findings.Rules(schema.Gated))
	sameSet(t, "BREAKING findings", c.Breaking, Brief(findings, schema.Breaking))
}

// Brief returns "RULE path" for each finding of the given severities, or for all if none is given.
func Brief(findings schema.Findings, severities ...schema.Severity) []string {
	var brief []string
	for _, f := range findings {
		if len(severities) == 0 || slices.Contains(severities, f.Severity) {
			brief = append(brief, f.Rule+" "+f.Path)
		}
	}
	return brief
}

func sameSet(t *testing.T, what string, want, got []string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
