// Package pipelinetest runs the registry beside a real pipeline: Postgres, a Kafka broker, and Kafka
// Connect with Debezium. One of each serves all the tests, and each test has its own database and connector.
//
// Its property test takes random migrations through the manual's CI job, on a database with no rows. Whatever the job
// says, it then runs each behind the manual's connector while an application writes, and rebuilds the table from the
// topic. The job must have stopped just those that leave another table than Postgres has, make a record unreadable,
// take a column away, or make writes fail. topic verify must agree with each comparison. Every other round goes through
// the proxy, with writes between a migration's statements. There, what the job has passed must not stop the connector,
// nor leave the next job anything to undo. A change of key is then approved and re-keyed, while the command and the
// worker are killed, and readers by key bytes, by arrival and by the ordering field must all end with Postgres's table.
// It runs 60 migrations and at least 6 re-keys; to explore, pass -run EachMigration -seed=N -migrations=400 -rekeys=100
// -timeout=1h.
package pipelinetest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/kafkatest"
)

func TestMain(m *testing.M) {
	testscript.Main(withServers{m}, map[string]func(){"registry": func() { os.Exit(cli.Main()) }})
}

// withServers stops the servers that the tests have started.
type withServers struct{ tests *testing.M }

func (m withServers) Run() int {
	defer shared.stop()
	return m.tests.Run()
}

// confluentJars, unless empty, is a class path with Confluent's own AvroConverter, which then takes the stand-in's place.
var confluentJars = os.Getenv("REGISTRY_TEST_CONFLUENT_JARS")

var java = kafkatest.Java{Root: repositoryRoot, MoreJars: confluentJars}

// patience is how long a test waits for the pipeline before it calls it stuck.
const patience = 3 * time.Minute

// servers are the processes that the tests share.
type servers struct {
	dir            string
	postgres       *dbtest.Cluster
	broker, worker *kafkatest.Server
}

var (
	shared      servers
	startShared = sync.OnceValue(shared.start)
)

func (s *servers) start() (err error) {
	if err := java.Check(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "registry-kafka-"); err != nil {
		return err
	}
	if s.postgres, err = dbtest.StartCluster("fsync=off", "wal_level=logical", "max_replication_slots=50", "max_wal_senders=50"); err != nil {
		return err
	}
	if s.broker, err = java.StartBroker(s.dir); err != nil {
		return err
	}
	return s.startWorker()
}

func (s *servers) stop() {
	s.worker.Kill()
	s.broker.Kill()
	if s.postgres != nil {
		s.postgres.Close()
	}
	_ = os.RemoveAll(s.dir)
}

// startWorker starts Kafka Connect. It stores its connectors' offsets when they stop, and otherwise
// once an hour, so a worker that is killed sends again all that came after a connector's last stop.
func (s *servers) startWorker() error {
	addr, err := dbtest.FreeAddr()
	if err != nil {
		return err
	}
	file := filepath.Join(s.dir, "worker.properties")
	err = os.WriteFile(file, fmt.Appendf(nil, `
bootstrap.servers=%s
listeners=http://%s
offset.storage.file.filename=%s/offsets
offset.flush.interval.ms=3600000
plugin.discovery=only_scan
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
producer.retry.backoff.ms=20
`, s.broker.Addr, addr, s.dir), 0o600)
	if err != nil {
		return err
	}
	if s.worker, err = java.Serve("org.apache.kafka.connect.cli.ConnectStandalone", file, addr); err != nil {
		return err
	}
	return eventually(func() error {
		_, err := callWorker("GET", "/health", nil)
		return err
	})
}

// errForGood marks a failure that waiting will not mend.
var errForGood = errors.New("for good")

// eventually tries until there is no error.
func eventually(try func() error) error {
	deadline := time.Now().Add(patience)
	for tick := time.Tick(20 * time.Millisecond); ; <-tick {
		if err := try(); err == nil || errors.Is(err, errForGood) || time.Now().After(deadline) {
			return err
		}
	}
}
