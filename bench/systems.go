package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/dbtest"
)

// A system is a server, with its streams s0, s1 and so on.
type system struct {
	name string
	target
	process *process
	streams int
	serial  atomic.Int64
	// These are for a registry of ours. With no cacheMiB it has the default.
	api            pb.RegistryServiceClient
	addr, database string
	cacheMiB       int
	// restart is nil for a peer that the benchmark did not start.
	restart func(context.Context) error
}

func (s *system) stream(n int) string {
	const stride = 7919 // a prime, so that all streams come up, and not in order
	return fmt.Sprint("s", n*stride%s.streams)
}

func (s *system) next(stream string, width int) draft { return draft{stream, width, s.serial.Add(1)} }

// seed gives each stream two versions, so that a transitive check has a history to look at.
func (s *system) seed(ctx context.Context) error {
	return prepare(ctx, 2*s.streams, func(ctx context.Context, n int) error { return s.register(ctx, s.next(s.stream(n), usualWidth)) })
}

// warm checks a change to each stream, so that no load pays for a first look at one.
func (s *system) warm(ctx context.Context) error {
	return prepare(ctx, s.streams, func(ctx context.Context, n int) error { return s.check(ctx, s.next(s.stream(n), usualWidth)) })
}

// A lab is Postgres, with its stock settings, and all that has been started beside it.
type lab struct {
	options
	cluster *dbtest.Cluster
	dir     string
	started []*process
	systems map[string]*system
	// starts has how long each registry took to start.
	starts []result
	// topics is nil until a load needs Kafka.
	topics *topics
}

func (l *lab) close() {
	for _, p := range l.started {
		p.stop()
	}
	l.topics.close()
	l.cluster.Close()
	_ = os.RemoveAll(l.dir)
}

func (l *lab) newDatabase(ctx context.Context, name string) (url string, err error) {
	return strings.Replace(l.cluster.URL(), "/postgres?", "/"+name+"?", 1), dbtest.Exec(ctx, l.cluster.URL(), "CREATE DATABASE "+name)
}

const thisProgram = "/proc/self/exe"

// startGRPC runs a program as a server, whose arguments are made from its address.
func (l *lab) startGRPC(ctx context.Context, s *system, program string, env []string, args func(addr string) []string) error {
	addr, err := dbtest.FreeAddr()
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient(addr, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithConnectParams(grpc.ConnectParams{
		Backoff: backoff.Config{BaseDelay: 2 * time.Millisecond, Multiplier: 1, MaxDelay: 2 * time.Millisecond}, MinConnectTimeout: time.Minute,
	}))
	if err != nil {
		return err
	}
	s.target = &grpcTarget{conn: conn}
	s.api = pb.NewRegistryServiceClient(conn)
	s.addr = addr
	s.process, err = start(ctx, env, func() error {
		if err := s.version(ctx, "s0", 0); err != nil && !strings.Contains(err.Error(), "NotFound") {
			return err
		}
		return nil
	}, program, args(addr)...)
	l.started = append(l.started, s.process)
	return err
}

func (l *lab) startRegistry(ctx context.Context, s *system, database, profile string) error {
	s.database = database
	return l.startGRPC(ctx, s, thisProgram, []string{roleVariable + "=registry", profileVariable + "=" + profile}, func(addr string) []string {
		if s.cacheMiB > 0 {
			return append(serveArguments(database, addr), "--cache-size", fmt.Sprint(s.cacheMiB))
		}
		return serveArguments(database, addr)
	})
}

func serveArguments(database, addr string) []string {
	return []string{"serve", "--database", database, "--grpc", addr, "--http", "127.0.0.1:0", "--log-level", "warn"}
}

// system returns a system, which it first starts and warms if no load has needed it yet. Without a peer's
// URL, the peer is nil.
func (l *lab) system(ctx context.Context, name string) (s *system, err error) {
	if s := l.systems[name]; s != nil || name == peer && l.peer == "" {
		return s, nil
	}
	switch name {
	case ours:
		s, err = l.newRegistry(ctx, &system{name: name, streams: usualStreams}, l.profile)
	case large:
		s, err = l.newRegistry(ctx, &system{name: name, streams: 10 * usualStreams}, "")
	case huge:
		s, err = l.newRegistry(ctx, &system{name: name, streams: 100 * usualStreams, cacheMiB: 2560}, "")
	case peer:
		s, err = l.newPeer(ctx)
	case limit:
		s, err = l.newBare(ctx, l.systems[ours])
	}
	if err == nil && name != limit {
		err = s.warm(ctx)
	}
	l.systems[name] = s
	return s, err
}

// newRegistry seeds a registry, and then times how long it takes to start again.
func (l *lab) newRegistry(ctx context.Context, s *system, profile string) (*system, error) {
	database, err := l.newDatabase(ctx, fmt.Sprint("registry_", len(l.started)))
	if err == nil {
		err = l.startRegistry(ctx, s, database, "")
	}
	if err == nil {
		err = s.seed(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.restart = func(ctx context.Context) error {
		s.process.stop()
		return l.startRegistry(ctx, s, database, profile)
	}
	s.process.stop()
	began := time.Now()
	err = s.restart(ctx)
	l.starts = append(l.starts, result{Load: "start", System: s.name, P50: time.Since(began).Seconds() * 1e3, PeakMB: s.process.takePeakMB()})
	return s, err
}

// newBare starts a server that gives every call the reply that a registry gives for a head.
func (l *lab) newBare(ctx context.Context, registry *system) (*system, error) {
	var reply []byte
	client, _ := registry.target.(*grpcTarget)
	if err := client.call(ctx, "GetVersion", &pb.GetVersionRequest{Stream: "s0"}, &reply); err != nil {
		return nil, err
	}
	s, file := &system{name: limit, streams: registry.streams}, filepath.Join(l.dir, "reply")
	if err := os.WriteFile(file, reply, 0o600); err != nil {
		return nil, err
	}
	return s, l.startGRPC(ctx, s, thisProgram, []string{roleVariable + "=bare"}, func(addr string) []string { return []string{addr, file} })
}

func (l *lab) newPeer(ctx context.Context) (s *system, err error) {
	client := &confluentTarget{url: l.peer, client: &http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: clients}}}
	s = &system{name: peer, target: client, streams: usualStreams}
	configure := func() error { return s.setMode(ctx, "", compat.DefaultMode) }
	if l.peerCommand == "" {
		err = configure()
	} else if _, err = l.newDatabase(ctx, "peer"); err == nil {
		host, port, _ := net.SplitHostPort(l.cluster.Addr())
		s.restart = func(ctx context.Context) (err error) {
			s.process.stop()
			s.process, err = start(ctx, []string{"PGHOST=" + host, "PGPORT=" + port, "PGUSER=postgres", "PGDATABASE=peer"}, configure, "sh", "-c", "exec "+l.peerCommand)
			l.started = append(l.started, s.process)
			return err
		}
		err = s.restart(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s, s.seed(ctx)
}

// pgbench is the limit for writes: each transaction inserts a row, and updates one out of rows.
func (l *lab) pgbench(ctx context.Context, rows int) (result, error) {
	if err := dbtest.Exec(ctx, l.cluster.URL(), `
		CREATE TABLE IF NOT EXISTS log (id bigserial PRIMARY KEY, head integer);
		CREATE TABLE IF NOT EXISTS heads (id integer PRIMARY KEY, n bigint);
		INSERT INTO heads SELECT generate_series(1, 1000), 0 ON CONFLICT DO NOTHING`); err != nil {
		return result{}, err
	}
	cmd := exec.CommandContext(ctx, l.cluster.Program("pgbench"), "-n", "-M", "prepared", "-c", fmt.Sprint(clients), "-j", "2",
		"-T", fmt.Sprint(max(int(l.duration.Seconds()), 1)), "-f", "-", l.cluster.URL())
	cmd.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\nBEGIN;\nINSERT INTO log (head) VALUES (:id);\nUPDATE heads SET n = n + 1 WHERE id = :id;\nCOMMIT;\n", rows))
	output, err := cmd.CombinedOutput()
	_, figure, _ := strings.Cut(string(output), "tps = ")
	var r result
	if _, scanErr := fmt.Sscan(figure, &r.PerSecond); err != nil || scanErr != nil {
		return r, fmt.Errorf("pgbench failed: %s", output)
	}
	return r, nil
}
