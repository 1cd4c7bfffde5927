package pipelinetest

import (
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/testkit/must"
)

// These tests hold transactions open, or kill the worker, and so do not run beside others.

const accounts = `
	CREATE TABLE account (id int PRIMARY KEY, balance int); ALTER TABLE account REPLICA IDENTITY FULL;
	INSERT INTO account SELECT n, 0 FROM generate_series(1, 20) n;
	CREATE TABLE signal (id text PRIMARY KEY, type text NOT NULL, data text);
	CREATE PUBLICATION shop FOR TABLE account, signal;`

var withPositions = settings{"transforms.flatten.add.fields": "ts_ns,lsn"}

// expectOrder checks that the manual's ordering field gives Postgres's table, and whether the log's position does.
func (p *pipeline) expectOrder(positionIsRight bool) {
	p.t.Helper()
	if difference := p.difference(consumer{ordering: "__ts_ns"}, p.topic("account"), "account"); difference != "" {
		p.t.Errorf("by __ts_ns, %s", difference)
	}
	if difference := p.difference(consumer{ordering: "__lsn"}, p.topic("account"), "account"); (difference == "") != positionIsRight {
		p.t.Errorf("by __lsn, the difference is %q", difference)
	}
	p.compare("account").isClean()
	if byPosition := p.compare("account", "--ordering-field", "__lsn"); positionIsRight {
		byPosition.isClean()
	} else {
		byPosition.hasOnly("ORDER_BROKEN")
	}
}

// begin starts a transaction that has an id, as one does once it has written.
func (p *pipeline) begin() pgx.Tx {
	p.t.Helper()
	tx := must.Get(p.connect().Begin(p.t.Context()))(p.t)
	must.Get(tx.Exec(p.t.Context(), "SELECT pg_current_xact_id()"))(p.t)
	return tx
}

// awaitBlockedBy waits until the making of the connector's slot waits for a transaction.
func (p *pipeline) awaitBlockedBy(tx pgx.Tx) {
	p.t.Helper()
	must.Do(p.t, eventually(func() error {
		const query = "SELECT FROM pg_stat_activity WHERE backend_type = 'walsender' AND $1::int = ANY (pg_blocking_pids(pid))"
		return p.conn.QueryRow(p.t.Context(), query, tx.Conn().PgConn().PID()).Scan()
	}))
}

func TestOrderHoldsForATransactionThatIsOpenDuringTheSnapshot(t *testing.T) {
	p := newPipeline(t, accounts, withPositions)
	// Postgres makes a slot in two rounds, and each waits for the transactions that were open when it began.
	first := p.begin()
	p.submit()
	p.awaitBlockedBy(first)
	second := p.begin()
	must.Do(t, first.Commit(t.Context()))
	p.awaitBlockedBy(second)
	open := p.begin()
	must.Get(open.Exec(t.Context(), "UPDATE account SET balance = 1 WHERE id = 1; DELETE FROM account WHERE id = 2"))(t)
	must.Do(t, second.Commit(t.Context()))
	p.settle()
	must.Do(t, open.Commit(t.Context()))
	p.settle()
	p.expectOrder(false)
}

// snapshotAgain takes an incremental snapshot, and waits for its last row, which the work must leave alone.
func (p *pipeline) snapshotAgain(work func()) {
	p.t.Helper()
	p.exec(`INSERT INTO signal VALUES ('again', 'execute-snapshot', '{"data-collections": ["public.account"]}')`)
	work()
	must.Do(p.t, eventually(func() error {
		for _, m := range p.read(p.topic("account")) {
			if m.row["id"] == int32(20) && m.row["__lsn"] == nil {
				return nil
			}
		}
		return errors.New("the snapshot has not reached the last row")
	}))
	p.settle()
}

func TestOrderHoldsForAnIncrementalSnapshot(t *testing.T) {
	p := newPipeline(t, accounts, withPositions, settings{"signal.data.collection": "public.signal", "incremental.snapshot.chunk.size": "4"}).start()
	// The table is rewritten, which sends nothing, and so only the snapshot has the new values.
	p.write("ALTER TABLE account ALTER balance TYPE int USING 7")
	p.snapshotAgain(func() {
		for range 10 {
			p.exec("UPDATE account SET balance = balance + 1 WHERE id % 3 = 0; DELETE FROM account WHERE id = (SELECT max(id) FROM account WHERE id % 4 = 1)")
		}
	})
	p.expectOrder(false)
}

func TestOrderHoldsWhenRecordsAreSentAgain(t *testing.T) {
	p := newPipeline(t, accounts, withPositions).start()
	p.stop()
	p.exec("UPDATE account SET balance = 1")
	p.start()
	p.write("UPDATE account SET balance = 2; DELETE FROM account WHERE id < 5; INSERT INTO account VALUES (1, 3)")
	sent := len(p.records(p.topic("account")))

	shared.worker.Kill()
	must.Do(t, shared.startWorker())
	p.start()
	if again := len(p.records(p.topic("account"))) - sent; again < 40 {
		t.Fatalf("only %d records were sent again", again)
	}
	p.write("UPDATE account SET balance = 4 WHERE id = 10")
	p.expectOrder(true)
}

func TestAStreamMovesFromTheLogsPositionAsTheManualSays(t *testing.T) {
	p := newPipeline(t, accounts, settings{"transforms.flatten.add.fields": "lsn", "signal.data.collection": "public.signal"})
	c := newCI(t, p.database, p.settings)
	c.guard(p)
	const pull = `registry pull "$DATABASE_URL" schemas --connector connector.json --table account`
	c.pass(pull + " --deletion-field __deleted --ordering-field __lsn && registry apply schemas")
	p.start().write("UPDATE account SET balance = 1 WHERE id < 9; DELETE FROM account WHERE id < 3")

	p.stop()
	p.settings = p.settings.with(withPositions)
	p.start()
	p.snapshotAgain(func() { p.exec("UPDATE account SET balance = 2 WHERE id % 2 = 1") })

	c.configure(p.settings)
	c.pass(pull + ` && sed -i.old 's/"orderingFieldName": "__lsn"/"orderingFieldName": "__ts_ns"/' schemas/*.json`)
	if printed, _ := c.run("registry apply schemas --dry-run"); !slices.Equal(rulesIn(printed, "GATED", "BREAKING"), []string{"CDC_ORDERING_FIELD_CHANGED"}) {
		t.Fatalf("apply printed:\n%s", printed)
	}
	c.pass("registry apply schemas --propose --reason 'The order was wrong' && registry apply schemas")
	p.stop()
	p.start()
	c.pass(pull + " && registry apply schemas")
	p.write("UPDATE account SET balance = 3 WHERE id = 4")
	if harm := p.difference(consumer{ordering: "__ts_ns"}, p.topic("account"), "account"); harm != "" || c.head(p.topic("account")).Epoch != 2 {
		t.Errorf("there is no new epoch, or %s", harm)
	}
}
