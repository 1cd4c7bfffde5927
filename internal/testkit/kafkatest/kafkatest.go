// Package kafkatest starts a real Kafka broker, and other Java servers, on loopback.
package kafkatest

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/streamschema/registry/internal/testkit/dbtest"
)

// Java runs the classes that "make pipeline" has fetched and built.
type Java struct {
	// Root is the path to the repository's root. MoreJars is a class path, and may be empty.
	Root, MoreJars string
}

func (j Java) built() string {
	return filepath.Join(j.Root, "internal/testkit/pipelinetest/testdata/java/target")
}

// Check fails with [dbtest.ErrNotInstalled] unless Java and the classes are there.
func (j Java) Check() error {
	if _, err := exec.LookPath("java"); err != nil {
		return fmt.Errorf(`the pipeline (install Java 17 and Maven, and run "make pipeline") %w`, dbtest.ErrNotInstalled)
	}
	if _, err := os.Stat(j.built() + "/classes"); err != nil {
		return fmt.Errorf(`the pipeline (run "make pipeline") %w`, dbtest.ErrNotInstalled)
	}
	return nil
}

// Command returns one that runs a class, and ends with this process.
func (j Java) Command(arguments ...string) *exec.Cmd {
	classPath := j.built() + "/classes:" + j.built() + "/lib/*"
	if j.MoreJars != "" {
		classPath += ":" + j.MoreJars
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

// A Server is a process that listens.
type Server struct {
	Addr string
	cmd  *exec.Cmd
}

// Kill ends the server at once. It does nothing for nil.
func (s *Server) Kill() {
	if s != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
	}
}

// Serve runs a class with a file of properties, whose name its log has too. It waits until that listens at an address.
func (j Java) Serve(class, properties, addr string) (*Server, error) {
	log, err := os.Create(properties + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s := &Server{addr, j.Command(class, properties)}
	s.cmd.Stdout, s.cmd.Stderr = log, log
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", addr)
		if err == nil {
			return s, conn.Close()
		}
		if time.Now().After(deadline) {
			s.Kill()
			output, readErr := os.ReadFile(log.Name())
			return nil, fmt.Errorf("%s: %w\n%s", class, cmp.Or(readErr, err), output)
		}
	}
}

// StartBroker starts one that keeps its files in a folder. A topic that it makes by itself has three partitions.
func (j Java) StartBroker(dir string) (*Server, error) {
	addr, err := dbtest.FreeAddr()
	if err != nil {
		return nil, err
	}
	controllerAddr, err := dbtest.FreeAddr()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "broker.properties")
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
`, addr, controllerAddr, dir), 0o600)
	if err != nil {
		return nil, err
	}
	if output, err := j.Command("kafka.tools.StorageTool", "format", "--cluster-id", "registryTestsCluster0A", "--config", file).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("format the broker's folder: %w\n%s", err, output)
	}
	return j.Serve("kafka.Kafka", file, addr)
}
