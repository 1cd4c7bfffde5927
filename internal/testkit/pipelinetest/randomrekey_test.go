package pipelinetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/testkit/must"
)

// rekey takes a change of key through its approval and its move, and says what is wrong afterwards, or "".
func (r *trial) rekey(team team, migration string, w *workload, name string) (harm string) {
	t := team.t
	t.Log(migration) // since a step that fails does not say which it is of
	m := &mover{pipeline: team.pipeline, ci: team.ci, recipe: team.recipe, stream: team.topic(name)}
	approve := func() {
		team.ci.pass("registry apply schemas --propose --reason 'It is meant' && " + team.recipe.onMain())
	}
	migrate := func() {
		must.Do(t, w.work())
		team.exec(migration)
		must.Do(t, w.work())
		_ = team.catchUp() // which fails if the proxy sees the new key
	}
	steps := []func(){approve, migrate}
	r.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		step()
	}
	if team.failure() != nil && r.random.IntN(8) == 0 {
		r.killWorker(team)
		_ = team.catchUp() // which fails again
	}

	to, flags := m.next(), []string{"--partitions", fmt.Sprint(1 + r.random.IntN(8))}
	if plan, printed, _ := m.try(to, "--dry-run"); plan.Outcome != "planned" || strings.Contains(printed, "add --snapshot") {
		flags = append(flags, "--snapshot", "--source", team.url)
		r.snapshots++
	}
	for range r.random.IntN(4) {
		cmd := m.command(to, slices.Concat(flags, m.viaConnect())...)
		must.Do(t, cmd.Start())
		timer := time.AfterFunc(time.Duration(r.random.IntN(400))*time.Millisecond, func() { _ = cmd.Process.Kill() })
		if _ = cmd.Wait(); !timer.Stop() && !cmd.ProcessState.Exited() {
			r.commandKills++
		}
		must.Do(t, w.work())
	}
	m.move(to, flags...)
	r.rekeys++
	must.Do(t, w.work())
	if r.random.IntN(8) == 0 {
		r.killWorker(team)
	}
	must.Do(t, w.work())
	if err := team.catchUp(); err != nil {
		return err.Error()
	}
	v := runVerify(t, to, "--upstream", team.upstream.URL(), "--server", team.ci.server.GRPCAddr, "--stream", m.stream, "--source", team.url, "--table", name)
	if v.Status != "clean" {
		return "verify says " + v.json
	}
	if printed := team.ci.pass(team.recipe.onPullRequest()); !strings.Contains(printed, " 0 to change") || strings.Contains(printed, "rekey") {
		return "the next job prints " + printed
	}
	return team.wrongRows(to, name, team.ci.head(m.stream).Schema.KeyFieldNames...)
}

// killWorker kills it, and starts it again with the settings that have been committed.
func (r *trial) killWorker(team team) {
	r.workerKills++
	shared.worker.Kill()
	must.Do(team.t, shared.startWorker())
	team.submit()
}
