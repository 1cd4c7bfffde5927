// Package pipelinetest runs the registry beside a real pipeline: Postgres, a Kafka broker, and Kafka
// Connect with Debezium. One of each serves all the tests, and each test has its own database and connector.
package pipelinetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/testkit/dbtest"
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

// built is where "make pipeline" puts the jars and the stand-in for Confluent's converter.
const built = "testdata/java/target"

// confluentJars, unless empty, is a class path with Confluent's own AvroConverter, which then takes the stand-in's place.
var confluentJars = os.Getenv("REGISTRY_TEST_CONFLUENT_JARS")

// patience is how long a test waits for the pipeline before it calls it stuck.
const patience = 3 * time.Minute

// servers are the processes that the tests share.
type servers struct {
	dir                    string
	postgres               *dbtest.Cluster
	broker, worker         *exec.Cmd
	brokerAddr, workerAddr string
}

var (
	shared      servers
	startShared = sync.OnceValue(shared.start)
)

func (s *servers) start() (err error) {
	if _, err := exec.LookPath("java"); err != nil {
		return fmt.Errorf(`the pipeline (install Java 17 and Maven, and run "make pipeline") %w`, dbtest.ErrNotInstalled)
	}
	if _, err := os.Stat(built + "/classes"); err != nil {
		return fmt.Errorf(`the pipeline (run "make pipeline") %w`, dbtest.ErrNotInstalled)
	}
	if s.dir, err = os.MkdirTemp("", "registry-kafka-"); err != nil {
		return err
	}
	if s.postgres, err = dbtest.StartCluster("fsync=off", "wal_level=logical", "max_replication_slots=50", "max_wal_senders=50"); err != nil {
		return err
	}
	if err := s.startBroker(); err != nil {
		return err
	}
	return s.startWorker()
}

func (s *servers) stop() {
	kill(s.worker)
	kill(s.broker)
	if s.postgres != nil {
		s.postgres.Close()
	}
	_ = os.RemoveAll(s.dir)
}

func kill(server *exec.Cmd) {
	if server != nil && server.Process != nil {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
}

func freeAddr() (string, error) {
	port, err := dbtest.FreePort()
	return fmt.Sprint("127.0.0.1:", port), err
}

func (s *servers) startBroker() (err error) {
	if s.brokerAddr, err = freeAddr(); err != nil {
		return err
	}
	controllerAddr, err := freeAddr()
	if err != nil {
		return err
	}
	file := filepath.Join(s.dir, "broker.properties")
	err = os.WriteFile(file, fmt.Appendf(nil, `
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://%s,CONTROLLER://%s
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[2]s
log.dirs=%s/topics
num.partitions=3
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.backoff.ms=200
`, s.brokerAddr, controllerAddr, s.dir), 0o600)
	if err != nil {
		return err
	}
	if output, err := java("kafka.tools.StorageTool", "format", "--cluster-id", "registryTestsCluster0A", "--config", file).CombinedOutput(); err != nil {
		return fmt.Errorf("format the broker's folder: %w\n%s", err, output)
	}
	s.broker = java("kafka.Kafka", file)
	return s.serve(s.broker, "broker.log", s.brokerAddr)
}

// startWorker starts Kafka Connect. It stores its connectors' offsets when they stop, and otherwise
// once an hour, so a worker that is killed sends again all that came after a connector's last stop.
func (s *servers) startWorker() (err error) {
	if s.workerAddr, err = freeAddr(); err != nil {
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
`, s.brokerAddr, s.workerAddr, s.dir), 0o600)
	if err != nil {
		return err
	}
	s.worker = java("org.apache.kafka.connect.cli.ConnectStandalone", file)
	if err := s.serve(s.worker, "worker.log", s.workerAddr); err != nil {
		return err
	}
	return eventually(func() error {
		_, err := callWorker("GET", "/health", nil)
		return err
	})
}

func java(arguments ...string) *exec.Cmd {
	classPath := built + "/classes:" + built + "/lib/*"
	if confluentJars != "" {
		classPath += ":" + confluentJars
	}
	options := []string{
		"-cp", classPath, "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", // which start twice as fast on two cores
		"-Xrs", // or the signal that tethers it would only make it print its threads
	}
	cmd := exec.CommandContext(context.Background(), "java", append(options, arguments...)...)
	dbtest.Tether(cmd)
	return cmd
}

// serve starts a server, and waits until it listens.
func (s *servers) serve(server *exec.Cmd, logName, addr string) error {
	log, err := os.Create(filepath.Join(s.dir, logName))
	if err != nil {
		return err
	}
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	err = eventually(func() error {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		output, readErr := os.ReadFile(log.Name())
		return fmt.Errorf("%s: %w\n%s", logName, cmp.Or(readErr, err), output)
	}
	return nil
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
