package dbtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// Cluster is a throw-away Postgres on loopback, with its files in a temporary folder.
type Cluster struct {
	dir, bin         string
	port             int
	settings         []string
	postgres, pooler *exec.Cmd
}

// StartCluster starts a cluster with settings such as "fsync=off".
func StartCluster(settings ...string) (*Cluster, error) {
	return startCluster(settings, "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
}

// startCluster runs one of Postgres's programs to make the folder "data", and starts a cluster on that.
func startCluster(settings []string, program string, args ...string) (_ *Cluster, err error) {
	c := &Cluster{settings: settings}
	if c.bin, err = findPostgres(); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "registry-postgres-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if c.port, err = FreePort(); err != nil {
		return nil, err
	}
	create, err := c.command(c.Program(program), args...)
	if err != nil {
		return nil, err
	}
	if output, err := create.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return c, c.Start()
}

func findPostgres() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		return filepath.Dir(initdb), err
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin"} {
		if found, _ := filepath.Glob(pattern + "/initdb"); len(found) > 0 {
			return filepath.Dir(slices.Max(found)), nil
		}
	}
	return "", fmt.Errorf("a Postgres server %w, and REGISTRY_TEST_DATABASE names none", ErrNotInstalled)
}

// Program returns the path of one of Postgres's programs.
func (c *Cluster) Program(name string) string { return filepath.Join(c.bin, name) }

// Addr returns the host and port that the cluster listens on.
func (c *Cluster) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(c.port)) }

// URL returns the URL of the cluster's first database.
func (c *Cluster) URL() string { return URLAt(c.Addr()) }

// URLAt returns the URL of a cluster's first database, as reached through addr.
func URLAt(addr string) string { return "postgres://postgres@" + addr + "/postgres?sslmode=disable" }

// Start starts a stopped cluster, and waits until it answers.
func (c *Cluster) Start() (err error) {
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(c.port), "-k", "", "-c", "max_connections=200"}
	for _, setting := range c.settings {
		args = append(args, "-c", setting)
	}
	c.postgres, err = c.serve(c.URL(), c.Program("postgres"), args...)
	return err
}

// startPooler puts pgbouncer before the cluster, and returns a URL that leads through it.
func (c *Cluster) startPooler() (string, error) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			return "", fmt.Errorf("pgbouncer %w", ErrNotInstalled)
		}
	}
	port, err := FreePort()
	if err != nil {
		return "", err
	}
	// Round robin makes sure that one client's transactions meet different backends.
	config := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%d user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
`, c.port, port)
	if err := os.WriteFile(filepath.Join(c.dir, "pgbouncer.ini"), []byte(config), 0o644); err != nil {
		return "", err
	}
	url := URLAt(fmt.Sprint("127.0.0.1:", port))
	c.pooler, err = c.serve(url, program, "pgbouncer.ini")
	return url, err
}

// Crash stops the cluster at once and uncleanly, so that it must recover when it starts.
func (c *Cluster) Crash() {
	stop(c.postgres, syscall.SIGQUIT)
	c.postgres = nil
}

// Close stops the cluster and removes its files.
func (c *Cluster) Close() {
	stop(c.pooler, syscall.SIGKILL)
	c.Crash()
	_ = os.RemoveAll(c.dir)
}

func stop(server *exec.Cmd, signal os.Signal) {
	if server != nil && server.Process != nil {
		_ = server.Process.Signal(signal)
		_ = server.Wait()
	}
}

// command returns a program to run in the cluster's folder. Postgres refuses to run as root.
func (c *Cluster) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = c.dir
	return cmd, unprivileged(cmd)
}

// serve starts a server, and waits until a query to url works.
func (c *Cluster) serve(url, program string, args ...string) (*exec.Cmd, error) {
	cmd, err := c.command(program, args...)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(c.dir, filepath.Base(program)+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for tick := time.Tick(20 * time.Millisecond); ; <-tick {
		if err := Exec(ctx, url, "SELECT 1"); err == nil {
			return cmd, nil
		} else if ctx.Err() != nil {
			output, readErr := os.ReadFile(log.Name())
			return cmd, fmt.Errorf("%s did not start: %w\n%s", program, errors.Join(err, readErr), output)
		}
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(port)
}

// FreeAddr is [FreePort] as an address on loopback.
func FreeAddr() (string, error) {
	port, err := FreePort()
	return fmt.Sprint("127.0.0.1:", port), err
}
