package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"

	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/testkit/dbtest"
)

// The benchmark runs itself as the servers.
const (
	roleVariable    = "BENCH_ROLE"
	profileVariable = "BENCH_PROFILE"
)

func runAsServer(role string) int {
	if role == "bare" {
		fmt.Fprintln(os.Stderr, serveBare(os.Args[1], os.Args[2]))
		return 1
	}
	if role == "fetch" {
		if err := fetchBare(os.Args[1], os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	}
	if profile, err := os.Create(os.Getenv(profileVariable)); err == nil && pprof.StartCPUProfile(profile) == nil {
		defer pprof.StopCPUProfile()
	}
	return cli.Main()
}

// serveBare is the limit for reads: a bare gRPC server that answers with a file's bytes.
func serveBare(addr, replyFile string) error {
	reply, err := os.ReadFile(replyFile)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", addr)
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.ForceServerCodecV2(rawCodec{}), grpc.NumStreamWorkers(64)) // as the registry has
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, Methods: []grpc.MethodDesc{{
		MethodName: "GetVersion",
		Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			return reply, decode(nil)
		},
	}}}, nil)
	return server.Serve(listener)
}

// A process is a server that the benchmark has started. A nil one reports nothing.
type process struct{ *exec.Cmd }

// start runs a program, and returns when ready stops failing.
func start(ctx context.Context, env []string, ready func() error, program string, args ...string) (*process, error) {
	p := &process{exec.CommandContext(context.WithoutCancel(ctx), program, args...)}
	p.Env, p.Stderr = append(os.Environ(), env...), os.Stderr
	dbtest.Tether(p.Cmd)
	if err := p.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		if err := ready(); err == nil {
			return p, nil
		} else if ctx.Err() != nil || time.Now().After(deadline) {
			p.stop()
			return nil, fmt.Errorf("%s did not start: %w", program, err)
		}
	}
}

func (p *process) stop() {
	if p != nil {
		_ = p.Process.Signal(syscall.SIGTERM)
		_ = p.Wait()
	}
}

func (p *process) proc(file string) string { return fmt.Sprintf("/proc/%d/%s", p.Process.Pid, file) }

// cpu returns the user and system time that the process has used.
func (p *process) cpu() time.Duration {
	const tick, userField, systemField = 10 * time.Millisecond, 11, 12
	if p == nil {
		return 0
	}
	stat, _ := os.ReadFile(p.proc("stat"))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}

// takePeakMB returns the most resident memory since it was last asked, and starts counting again.
func (p *process) takePeakMB() float64 {
	if p == nil {
		return 0
	}
	status, _ := os.ReadFile(p.proc("status"))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	_ = os.WriteFile(p.proc("clear_refs"), []byte("5"), 0)
	return kilobytes * 1024 / 1e6
}
