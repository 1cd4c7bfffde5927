package pipelinetest

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/must"
)

var (
	seed           = flag.Uint64("seed", 1, "the seed of the random migrations")
	migrationCount = flag.Int("migrations", 60, "how many random migrations to run")
	rekeyCount     = flag.Int("rekeys", 6, "how many changes of key to go on to, if those have had fewer")
)

const (
	tablesInRound     = 8
	mostStepsForTable = 8
)

// TestEachMigrationIsStoppedOrLeavesTheTablesEqual is the product's promise. It takes each migration through
// the manual's CI job, on a database with no rows. Whatever the job says, it then runs the migration behind
// the manual's connector, and looks for harm. The job must have stopped just the migrations that do some.
//
// Every other round goes through the proxy, which shows it each statement's schema. What the job has passed
// must not stop the connector there, nor leave the next job anything to undo. A change of key is then
// approved, and moved to a new topic, while the command and the worker are killed.
func TestEachMigrationIsStoppedOrLeavesTheTablesEqual(t *testing.T) {
	run := &trial{random: rand.New(rand.NewPCG(*seed, 0)), tried: map[string]bool{}}
	for !run.isOver() {
		run.round(t)
	}
	t.Logf("%d migrations of %d kinds: %d were stopped, and %d passed", run.steps, len(run.tried), run.stopped, run.steps-run.stopped)
	t.Logf("%d changes of key were moved, %d of them by a snapshot, with %d kills of the command and %d of the worker", run.rekeys, run.snapshots, run.commandKills, run.workerKills)
	if run.stopped == 0 || run.stopped == run.steps {
		t.Error("the migrations were all of one sort")
	}
}

// A trial is one run of the property test.
type trial struct {
	random                                       *rand.Rand
	rounds, steps, stopped                       int
	rekeys, snapshots, commandKills, workerKills int
	tried                                        map[string]bool
	// deck has the migrations that are yet to be drawn before any comes again.
	deck []string
}

func (r *trial) isOver() bool { return r.wantsOnlyKeys() && r.rekeys >= *rekeyCount }

func (r *trial) wantsOnlyKeys() bool { return r.steps >= *migrationCount }

// A team has a production pipeline, and a scratch database on which CI runs the same migrations.
type team struct {
	*pipeline
	scratch database
	ci      *ci
	recipe  recipe
	// isGuarded is set if the connector registers through the proxy.
	isGuarded bool
}

// round starts a pipeline with some tables, and migrates one after another.
func (r *trial) round(t *testing.T) {
	create := guardFunction + "CREATE TABLE signal (id text PRIMARY KEY, type text NOT NULL, data text);" + guardOf("signal") +
		"CREATE PUBLICATION shop FOR TABLE signal WITH (publish_via_partition_root)"
	team := team{pipeline: newPipeline(t, create, settings{"signal.data.collection": "public.signal"}), scratch: newDatabase(t, create), recipe: manualRecipe(t)}
	defer team.remove()
	team.ci = newCI(t, team.scratch, team.settings)
	var workloads []*workload
	for i := range tablesInRound {
		name := fmt.Sprint("t", i)
		team.migrate(createTable(name, keyKinds[r.random.IntN(len(keyKinds))]))
		w := &workload{pipeline: team.pipeline}
		must.Do(t, team.conn.QueryRow(t.Context(), "SELECT $1::regclass::oid", name).Scan(&w.oid))
		team.exec(w.fill())
		workloads = append(workloads, w)
	}
	team.ci.pass(team.recipe.onMain())
	if team.isGuarded = r.rounds%2 == 1 || r.wantsOnlyKeys(); team.isGuarded {
		team.ci.guard(team.pipeline)
	}
	r.rounds++
	team.start()

	// The last table is never migrated, so that the publication is never empty.
	for _, w := range workloads[:tablesInRound-1] {
		if r.isOver() || r.wantsOnlyKeys() && !team.isGuarded || team.failure() != nil {
			return
		}
		r.migrateUntilStopped(team, w)
	}
}

func (t team) migrate(sql string) {
	t.scratch.exec(sql)
	t.exec(sql)
}

// migrateUntilStopped migrates one table, and then drops it.
func (r *trial) migrateUntilStopped(team team, w *workload) {
	name := w.table()
	var history []string
	for len(history) < mostStepsForTable && !r.isOver() {
		migration := r.draw(team, name)
		history = append(history, migration)
		r.steps++

		team.scratch.exec(migration)
		printed, passed := team.ci.run(team.recipe.onPullRequest())
		if passed {
			team.ci.pass(team.recipe.onMain())
		} else {
			team.ci.pass(team.recipe.lenientPull()) // for the schema that the stream would have had
			r.stopped++
		}
		if !passed && team.isGuarded { // the proxy would stop the connector for the other tables too
			isOfKey := func(rule string) bool { return strings.HasPrefix(rule, "KEY_") }
			if !slices.ContainsFunc(rulesIn(printed, "GATED"), isOfKey) { // which is so too if the pull has found fault with the table
				break
			}
			if harm := r.rekey(team, migration, w, name); harm != "" {
				team.t.Errorf("seed %d\n%s\nafter the rekey, %s", *seed, strings.Join(history, "\n"), harm)
			}
			break
		}
		if harm := team.harmOf(migration, w, name); passed != (harm == "") {
			team.t.Errorf("seed %d, %s\n%s\npassed: %t, and the harm is: %s\n%s", *seed, team.describe(name), strings.Join(history, "\n"), passed, harm, printed)
		}
		if passed && team.isGuarded {
			if printed := team.ci.pass(team.recipe.onPullRequest()); !strings.Contains(printed, " 0 to change") {
				team.t.Errorf("seed %d\n%s\nthe next job printed:\n%s", *seed, strings.Join(history, "\n"), printed)
			}
		}
		if !passed {
			break
		}
	}
	team.migrate(fmt.Sprintf("DROP TABLE IF EXISTS %s, %[1]s_new; ALTER PUBLICATION shop SET (publish = 'insert, update, delete, truncate')", name))
	must.Do(team.t, os.Remove(team.ci.pathOf(team.topic(name))))
	_ = os.Remove(team.ci.pathOf(team.topic(name + "_new"))) // which is there only after a rename
}

// draw returns the next migration that Postgres takes for a table.
func (r *trial) draw(team team, table string) string {
	for {
		if len(r.deck) == 0 {
			r.deck = slices.Concat(migrations, keyMigrations)
			r.random.Shuffle(len(r.deck), func(i, j int) { r.deck[i], r.deck[j] = r.deck[j], r.deck[i] })
		}
		kind := r.deck[0]
		r.deck = r.deck[1:]
		if r.wantsOnlyKeys() && !slices.Contains(keyMigrations, kind) {
			continue
		}
		migration := strings.NewReplacer("@", table, "#", fmt.Sprint(r.steps)).Replace(kind)
		_, err := team.conn.Exec(team.t.Context(), "BEGIN;"+migration)
		must.Get(team.conn.Exec(team.t.Context(), "ROLLBACK"))(team.t)
		if err == nil {
			r.tried[kind] = true
			return migration
		}
	}
}

// harmOf runs a migration in production, lets the application write, and says what has gone wrong, or "".
func (t team) harmOf(migration string, w *workload, name string) string {
	before, _ := t.rowsOf(name)
	steps := []string{migration}
	if t.isGuarded {
		steps = strings.Split(migration, ";")
	}
	for _, statement := range steps {
		t.exec(statement)
		if err := w.work(); err != nil {
			return "Postgres refuses the application's writes: " + err.Error()
		}
		if err := t.catchUp(); err != nil {
			return err.Error()
		}
	}
	difference := t.differenceIn(w, name)
	if w.table() != "" {
		if after, _ := t.rowsOf(w.table()); onlyIn(before, after) != "" {
			return "consumers lose " + onlyIn(before, after)
		}
	}
	return difference
}

// differenceIn compares a migrated table with its topic, and checks that "topic verify" agrees.
func (t team) differenceIn(w *workload, name string) string {
	difference := t.difference(consumer{ordering: "__ts_ns", stream: t.ci.file(t.topic(name))}, t.topic(name), w.table())
	v := t.compare(name, "--stream", t.ci.pathOf(t.topic(name)), "--table", cmp.Or(w.table(), name))
	if isEqual := v.Status == "clean" && !t.leavesOutGenerated(v); isEqual != (difference == "") {
		t.t.Errorf("seed %d: the difference is %q, and verify says %s", *seed, difference, v.json)
	}
	return difference
}

// leavesOutGenerated reports whether verify has said that the topic lacks a generated column. It takes that
// for no fault, as it cannot be told from a column that the connector is set to leave out.
func (t team) leavesOutGenerated(v verified) (does bool) {
	const query = "SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = $1::regclass AND attname = ANY($2) AND attgenerated <> '')"
	must.Do(t.t, t.conn.QueryRow(t.t.Context(), query, v.Source.Table, v.Source.LeftOut).Scan(&does))
	return does
}

// describe returns how a table's key was first registered.
func (t team) describe(name string) string { return t.registered(t.topic(name) + "-key")[0] }
