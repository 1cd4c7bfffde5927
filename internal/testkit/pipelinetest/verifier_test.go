package pipelinetest

import (
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/pipeline/topic/verify"
)

// A verified is what "registry topic verify" has said of one topic.
type verified struct {
	t *testing.T
	verify.Report
	json string
}

// runVerify runs the command on the shared broker, and checks that its exit status goes with its report.
func runVerify(t *testing.T, topic string, flags ...string) verified {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "registry", append([]string{"topic", "verify", topic, "--brokers", shared.broker.Addr, "-o", "json"}, flags...)...)
	printed, err := cmd.Output()
	v := verified{t: t, json: string(printed)}
	if json.Unmarshal(printed, &v.Report) != nil {
		exit, _ := errors.AsType[*exec.ExitError](err)
		t.Fatalf("verify printed %s: %v: %s", printed, err, exit.Stderr)
	}
	if want := map[verify.Status]int{"clean": 0, "faulty": 1, "unverified": 3}[v.Status]; cmd.ProcessState.ExitCode() != want {
		t.Errorf("it exits with %d for %s", cmd.ProcessState.ExitCode(), printed)
	}
	return v
}

// verify verifies a table's topic.
func (p *pipeline) verify(table string, flags ...string) verified {
	p.t.Helper()
	return runVerify(p.t, p.topic(table), append(flags, "--upstream", p.upstream.URL())...)
}

// compare is verify with the table as the source, for a connector that has caught up.
func (p *pipeline) compare(table string, flags ...string) verified {
	p.t.Helper()
	return p.verify(table, append(flags, "--source", p.url, "--settle", "150ms")...)
}

func (v verified) isClean() verified {
	v.t.Helper()
	if v.Status != "clean" {
		v.t.Errorf("it is not clean: %s", v.json)
	}
	return v
}

// hasOnly checks the rules of the findings, which are given without TOPIC_.
func (v verified) hasOnly(rules ...string) verified {
	v.t.Helper()
	var found []string
	for _, f := range v.Findings {
		found = append(found, strings.TrimPrefix(f.Rule, "TOPIC_"))
	}
	if !slices.Equal(slices.Compact(found), rules) || len(v.Gaps) > 0 {
		v.t.Errorf("want only %s in %s", rules, v.json)
	}
	return v
}

// has checks that some finding has a rule, a count and some phrases, and returns it.
func (v verified) has(rule string, count int, phrases ...string) verify.Finding {
	v.t.Helper()
	for _, f := range v.Findings {
		said := f.Message + "\n" + strings.Join(f.Causes, "\n")
		lacks := func(phrase string) bool { return !strings.Contains(said, phrase) }
		if f.Rule == "TOPIC_"+rule && f.Count == int64(count) && !slices.ContainsFunc(phrases, lacks) && f.Advice != "" && len(f.Causes) > 0 {
			return f
		}
	}
	v.t.Fatalf("want %s, %d times, with %q in %s", rule, count, phrases, v.json)
	return verify.Finding{}
}

// isUnverified checks that a gap has a phrase.
func (v verified) isUnverified(phrase string) {
	v.t.Helper()
	if v.Status != "unverified" || !strings.Contains(strings.Join(v.Gaps, "\n"), phrase) {
		v.t.Errorf("want a gap with %q in %s", phrase, v.json)
	}
}
