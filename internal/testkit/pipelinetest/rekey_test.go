package pipelinetest

import (
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"net/http"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/must"
)

const widen = "UPDATE t SET qty = 7 WHERE n = 30; ALTER TABLE t ALTER id TYPE bigint; UPDATE t SET qty = 8 WHERE n = 31"

func TestRekeyAWiderKeyThatWasMigratedFirst(t *testing.T) {
	m := newMover(t, true)
	m.ci.pass("registry consumer declare billing " + m.stream + " --field code")
	old, to := m.present(), m.next()
	m.underWrites(func() {
		m.exec(widen) // in the middle of a transaction
		proposal := m.awaitRefusal("KEY_TYPE_CHANGED")
		m.isRefused(to, m.viaConnect(), "first have proposal "+proposal+" approved")
		m.ci.pass("registry proposal approve " + proposal)
		if printed, passed := m.ci.run("registry proposal land " + proposal); passed || !strings.Contains(printed, "REKEY_REQUIRED") {
			t.Errorf("landing prints %s", printed)
		}
		written := len(m.records(old))
		if result := m.move(to, "--partitions", "12"); result.Rows != 200 || result.Consumers[0] != "billing" || len(m.records(old)) != written {
			t.Errorf("the result is %+v", result)
		}
	})
	m.isWhole("id")
	m.hasNothingToApply()
	if printed := m.ci.pass("registry consumer list " + m.stream); !strings.Contains(printed, "billing must still move to "+to) {
		t.Errorf("the list is %s", printed)
	}
	if printed := m.ci.pass("registry consumer declare billing " + m.stream + " --field code --refresh && registry consumer list " + m.stream); !strings.Contains(printed, old+" can go") {
		t.Errorf("the list is %s", printed)
	}

	// The old settings are deployed again.
	m.stop()
	m.settings["transforms"] = "flatten"
	m.exec("UPDATE t SET qty = 0")
	m.submit()
	if err := m.catchUp(); err == nil || !strings.Contains(err.Error(), "TOPIC_MOVED") {
		t.Errorf("the connector goes on, or fails with %v", err)
	}
}

func TestRekeyAKeyOfOtherColumnsThatWasApprovedFirst(t *testing.T) {
	const migration = "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (code, n)"
	m := newMover(t, true)
	scratch := newDatabase(t, movedTable+guardOf("t")+guardOf("other")+guardOf("signal")+migration)
	m.ci.database = scratch
	m.ci.pass(m.recipe.pull + " && registry apply schemas --propose --reason 'The code is the key'")
	if printed := m.ci.pass(m.recipe.onPullRequest() + " && " + m.recipe.onMain()); !strings.Contains(printed, "registry topic rekey") || m.ci.head(m.stream).Epoch != 1 {
		t.Fatalf("CI prints:\n%s", printed)
	}
	to := m.next()
	m.underWrites(func() {
		m.stop() // and a healthy connector restarts before the migration
		m.start()
		if plan, printed, _ := m.try(to, "--dry-run"); plan.Outcome != "planned" || !strings.Contains(plan.Key, "code string, n int") || !strings.Contains(printed, "deploy the migration") {
			t.Errorf("the plan is %s", printed)
		}
		m.isRefused(to, m.viaConnect(), "first deploy the migration")
		m.settle() // which shows that the connector was resumed
		m.exec(migration + "; UPDATE t SET code = 'changed' WHERE n = 1")
		m.awaitRefusal("is approved")
		m.move(to)
	})
	m.isWhole("code", "n")
	m.hasNothingToApply()
}

func TestRekeyOtherPartitionsTwice(t *testing.T) {
	m := newMover(t, true, settings{"topic.creation.default.partitions": "2", "topic.creation.default.replication.factor": "1", "topic.creation.default.cleanup.policy": "compact"})
	heads := m.ci.client.Follow(t.Context(), client.Ref{Stream: m.stream})
	next, stop := iter.Pull2(heads)
	defer stop()
	_, err, _ := next()
	must.Do(t, err)
	for _, partitions := range []int{5, 1} {
		to := m.next()
		m.underWrites(func() { m.move(to, "--partitions", fmt.Sprint(partitions)) })
		m.isWhole("id")
		if head, err, _ := next(); err != nil || head.Topic != to || !head.ReplayRequired {
			t.Errorf("a follower gets %+v, %v", head, err)
		}
		admin := kadm.NewClient(m.ticks)
		configs := must.Get(admin.DescribeTopicConfigs(t.Context(), to))(t)[0].Configs
		isCompact := func(c kadm.Config) bool { return c.Key == "cleanup.policy" && c.MaybeValue() == "compact" }
		if got := len(must.Get(admin.ListTopics(t.Context(), to))(t)[to].Partitions); got != partitions || !slices.ContainsFunc(configs, isCompact) {
			t.Errorf("it has %d partitions, or is not compacted", got)
		}
	}
	m.isRefused(m.present(), []string{"--partitions", "9"}, "a further move needs a new name")
	m.hasNothingToApply()
	if settings := string(must.Get(callWorker("GET", "/connectors/"+m.name+"/config", nil))(t)); strings.Count(settings, "RegexRouter") != 1 || !strings.Contains(settings, `"database.password":"unused"`) {
		t.Errorf("the connector has %s", settings)
	}
}

func TestRekeyMendsASplitTopicThatHasNoProxy(t *testing.T) {
	for name, format := range map[string]settings{"Avro": {}, "JSON": inJSON} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t, false, format)
			m.underWrites(func() {
				m.write("ALTER TABLE t ALTER id DROP DEFAULT, ALTER id ADD GENERATED BY DEFAULT AS IDENTITY (START 9000); UPDATE t SET qty = 0 WHERE n % 2 = 0; DELETE FROM t WHERE n < 9")
				m.verify("t").hasOnly("KEY_SPLIT", "KEY_RESPELLED")
				m.move(m.next())
			})
			if name == "Avro" {
				m.isWhole("id")
			}
			m.write("UPDATE t SET qty = 1")
			runVerify(t, m.present(), "--upstream", m.upstream.URL(), "--source", m.url, "--table", "t").isClean()
		})
	}
}

func TestRekeyRefusesWhatItCannotCopy(t *testing.T) {
	propose := func(m *mover, migration string) {
		m.ci.database = newDatabase(t, movedTable+guardOf("t")+guardOf("other")+guardOf("signal")+"DELETE FROM t;"+migration)
		m.ci.pass(m.recipe.lenientPull() + " && registry apply schemas --propose --reason test")
	}
	dryRun := []string{"--dry-run"}
	for migration, want := range map[string]string{
		"ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (qty)":                                 `"a row's new key is another's too","count":195`,
		"ALTER TABLE t ALTER id TYPE text":                                                            "gives id other values",
		"ALTER TABLE t ADD tenant int, DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (tenant, id)":          "lacks the required field tenant",
		"ALTER TABLE t DROP id; ALTER TABLE t ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY": "gives id other values",
	} {
		m := newMover(t, true)
		propose(m, migration)
		m.isRefused(m.next(), dryRun, want)
		m.remove()
	}

	m := newMover(t, true)
	m.isRefused(newTopic(t, 1), nil, "exists, and no run")
	other := newPipeline(t, hundredItems, settings{"topic.prefix": m.name[:len(m.name)-1]})
	other.submit()
	m.isRefused(m.next(), []string{"--connect", "http://" + shared.worker.Addr, "--connector", other.name}, "does not write")
	m.write("UPDATE t SET qty = NULL WHERE n = 1")
	propose(m, "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (qty, id)")
	m.isRefused(m.next(), dryRun, "qty is null")

	m = newMover(t, true)
	admin := kadm.NewClient(m.ticks)
	must.Get(admin.DeleteRecords(t.Context(), kadm.OffsetsList{{Topic: m.stream, Partition: 1, At: 1}}.Offsets()))(t)
	m.isRefused(m.next(), m.viaConnect(), "has lost the first records")
	m.settle()
	must.Get(callWorker("PUT", "/connectors/"+m.name+"/stop", nil))(t)
	m.isRefused(m.next(), m.viaConnect(), "is stopped: run this again")

	// With only tombstones for deletes, a key on two partitions has no proved winner.
	m = newMover(t, false, settings{"transforms.flatten.delete.tombstone.handling.mode": "tombstone", "transforms.flatten.add.fields": "ts_ns"})
	m.write("ALTER TABLE t ALTER id DROP DEFAULT; DELETE FROM t WHERE n < 50")
	m.isRefused(m.next(), dryRun, "nothing proves which record is its last")
}

func TestRekeyWithASnapshot(t *testing.T) {
	m := newMover(t, true)
	m.write("ALTER TABLE t ALTER id DROP DEFAULT")
	m.exec("ALTER TABLE t ALTER id TYPE text USING 'k' || id, ALTER id SET DEFAULT gen_random_uuid(); UPDATE t SET qty = 0 WHERE n = 1")
	m.ci.pass("registry proposal approve " + m.awaitRefusal())
	to := m.next()
	m.isRefused(to, m.viaConnect(), "does not fit the new schema")
	m.underWrites(func() {
		result, printed, status := m.try(to, append(m.viaConnect(), "--snapshot")...)
		if status != 3 || result.Outcome != "filling" || m.present() != "" {
			t.Fatalf("it exits with %d: %s", status, printed)
		}
		if events := m.ci.pass("registry events " + m.stream); strings.Contains(events, "[replay]") {
			t.Errorf("consumers are told to replay:\n%s", events)
		}
		m.move(to, "--snapshot", "--source", m.url)
	})
	m.isWhole("id")
	if events := m.ci.pass("registry events " + m.stream); strings.Count(events, "[replay]") != 1 {
		t.Errorf("the events are:\n%s", events)
	}
}

func TestRekeyIsNotUsedIfAProducerGoesOn(t *testing.T) {
	m := newMover(t, true)
	to := m.next()
	// The copy's first call to the upstream comes after the old topic's end has been noted.
	var once sync.Once
	m.upstream.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, to) {
			once.Do(func() { m.write("DELETE FROM t WHERE n = 1") })
		}
		return false
	})
	m.isRefused(to, nil, "has been written since it was read")
	m.move(to)
	m.isWhole("id")
}

func TestTwoRekeysAtOnceDoNoHarm(t *testing.T) {
	m := newMover(t, true)
	to := m.next()
	// The first is held after it has made the topic, until the second has landed and the connector has written there.
	isHeld, release := make(chan struct{}), make(chan struct{})
	var once sync.Once
	m.upstream.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		isFirst := false
		if strings.Contains(r.URL.Path, to) {
			once.Do(func() { isFirst = true })
		}
		if isFirst {
			close(isHeld)
			<-release
		}
		return false
	})
	first := m.command(to, m.viaConnect()...)
	must.Do(t, first.Start())
	<-isHeld
	m.move(to)
	m.write("DELETE FROM t WHERE n < 100; UPDATE t SET qty = 99")
	close(release)
	if _, isExit := errors.AsType[*exec.ExitError](first.Wait()); !isExit {
		t.Error("the first has not failed")
	}
	m.isWhole("id")
}

func TestAMigrationThatWasUndoneHasAWayOut(t *testing.T) {
	m := newMover(t, true)
	m.exec(widen)
	proposal := m.awaitRefusal("If the migration has been undone", "--snapshot")
	m.exec("ALTER TABLE t ALTER id TYPE int; DELETE FROM t WHERE n < 5; INSERT INTO other VALUES (1)")
	m.ci.pass("registry proposal reject " + proposal + " --reason 'It is undone'")
	m.underWrites(func() { m.move(m.next(), "--snapshot", "--source", m.url) })
	m.isWhole("id")
	m.hasNothingToApply()
}

func TestRecordsThatAreSentAgainAfterARekeyHaveAWayOut(t *testing.T) {
	m := newMover(t, true)
	m.stop() // which stores the offset that the worker will go back to
	m.start().write("UPDATE t SET qty = 1; DELETE FROM t WHERE n < 5")

	// The worker is killed once the new key is refused, and before it has stored its offset.
	shared.worker.Kill()
	m.exec(widen)
	wider := strings.Replace(m.registered(m.stream + "-key")[0], `"int"`, `"long"`, 1)
	_, err := must.Get(sr.NewClient(sr.URLs(m.registryURL)))(t).CreateSchema(t.Context(), m.stream+"-key", sr.Schema{Schema: wider})
	m.ci.pass("registry proposal approve " + regexp.MustCompile(`proposal (\d+)`).FindStringSubmatch(err.Error())[1])
	result, printed, status := m.try(m.next())
	if status != 0 {
		t.Fatal(printed)
	}
	m.commit(result)
	must.Do(t, shared.startWorker())
	m.submit()

	m.awaitRefusal("sending older records again", "--snapshot")
	m.move(m.next(), "--snapshot", "--source", m.url)
	m.isWhole("id")
}

func TestRekeyAnotherPartitionerKeepsTimesAndHeaders(t *testing.T) {
	old := newTopic(t, 4)
	m := &mover{pipeline: newPipeline(t, ""), stream: old}
	m.ci = newCI(t, m.database, m.settings)
	m.ci.pass(`echo '{}' | registry register ` + old + ` - --create`)
	longAgo := time.Now().Add(-48 * time.Hour).Truncate(time.Millisecond)
	var records []*kgo.Record
	for n := range 300 { // of which the last hundred delete the first hundred
		r := &kgo.Record{Topic: old, Key: fmt.Append(nil, "k", n%200), Timestamp: longAgo.Add(time.Duration(n) * time.Second), Headers: []kgo.RecordHeader{{Key: "n", Value: fmt.Append(nil, n)}}}
		if n < 200 {
			r.Value = []byte("not JSON")
		}
		records = append(records, r)
	}
	must.Do(t, newKafkaClient(t).ProduceSync(t.Context(), records...).FirstErr())

	// The second move has no flag, and so goes by the place.
	for _, flags := range [][]string{{"--partitioner", "crc32", "--partitions", "7"}, nil} {
		to := m.next()
		if _, printed, status := m.try(to, flags...); status != 0 {
			t.Fatal(printed)
		}
		copied := m.records(to)
		for _, r := range copied {
			n := must.Get(strconv.Atoi(string(r.Key[1:])))(t)
			isAsItWas := n >= 100 && string(r.Value) == "not JSON" && r.Timestamp.Equal(records[n].Timestamp) && reflect.DeepEqual(r.Headers, records[n].Headers)
			if !isAsItWas || r.Partition != int32(crc32.ChecksumIEEE(r.Key)%7) {
				t.Fatalf("%s has %+v", to, r)
			}
		}
		if len(copied) != 100 {
			t.Errorf("%s has %d records", to, len(copied))
		}
	}
}

func TestASplitThatCompactionHasHiddenIsFoundAndNotCopied(t *testing.T) {
	m := newMover(t, true, compacted.with(settings{"topic.creation.default.partitions": "2"}))
	m.stop()
	must.Do(t, must.Get(kadm.NewClient(m.ticks).UpdatePartitions(t.Context(), 3, m.stream))(t).Error())
	m.start().write("DELETE FROM t WHERE n <= 10")
	must.Do(t, eventually(func() error {
		m.write("UPDATE t SET qty = qty + 1 WHERE n > 180") // since the last segment is never compacted
		if slices.ContainsFunc(m.read(m.stream), func(r message) bool { return r.row == nil || r.row["__deleted"] == "true" }) {
			return errors.New("the deletes are still there")
		}
		return nil
	}))
	if v := m.verify("t"); !strings.Contains(v.json, "on another partition than a later change would go to") {
		t.Errorf("verify says %s", v.json)
	}
	m.isRefused(m.next(), m.viaConnect(), "may have been deleted")
}

func TestRekeySaysIfTheOldTopicIsWrittenAfterTheMove(t *testing.T) {
	m := newMover(t, true)
	to := m.next()
	if _, printed, status := m.try(to); status != 0 { // while the connector runs, and is quiet
		t.Fatal(printed)
	}
	m.write("UPDATE t SET qty = 9 WHERE n = 1")
	if _, printed, status := m.try(to, m.viaConnect()...); status != 3 || !strings.Contains(printed, "lacks those records") {
		t.Fatalf("it exits with %d: %s", status, printed)
	}
	m.move(m.next(), "--snapshot", "--source", m.url)
	m.isWhole("id")
}

func TestASnapshotIsNotUsedIfTheTableDoesNotFitTheStream(t *testing.T) {
	m := newMover(t, true)
	m.exec(widen)
	m.ci.pass("registry proposal reject " + m.awaitRefusal() + " --reason 'Not now'")
	if _, printed, status := m.try(m.next(), append(m.viaConnect(), "--snapshot", "--source", m.url)...); status != 3 || !strings.Contains(printed, "undo its migration") {
		t.Fatalf("it exits with %d: %s", status, printed)
	}
	if printed, passed := m.ci.run("registry topic set " + m.stream + " --filled || exit 1"); passed || m.present() != "" {
		t.Errorf("it prints %s", printed)
	}
}
