package cli_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// A smallServer has the streams s1 to s5, and finds a batch of more than two changes too large. So a
// change to all of them takes three calls: s1 and s2, then s3, then s4 and s5.
type smallServer struct {
	pb.UnimplementedRegistryServiceServer

	writes atomic.Int32
	// secondWrite, unless nil, may spoil the answer to the second call that writes.
	secondWrite func(*pb.BatchChangeResponse) error
}

var smallServersStreams = []string{"s1", "s2", "s3", "s4", "s5"}

func (*smallServer) ListBranches(context.Context, *pb.ListBranchesRequest) (*pb.ListBranchesResponse, error) {
	reply := new(pb.ListBranchesResponse)
	for _, stream := range smallServersStreams {
		reply.Branches = append(reply.Branches, &pb.Branch{Stream: stream, Name: "master"})
	}
	return reply, nil
}

func (s *smallServer) BatchChange(_ context.Context, req *pb.BatchChangeRequest) (*pb.BatchChangeResponse, error) {
	if len(req.GetItems()) > 2 {
		return nil, failure(codes.InvalidArgument, registry.BatchTooLarge)
	}
	reply := &pb.BatchChangeResponse{Allowed: true}
	for _, item := range req.GetItems() {
		reply.Results = append(reply.Results, &pb.BatchResult{
			Stream: item.GetRegisterSchema().GetStream() + item.GetCreateBranch().GetStream(), Changed: true, Version: 2,
			Check: &pb.CheckSchemaResponse{Allowed: true, Branch: "dev", HeadVersion: 1},
		})
	}
	if req.GetValidateOnly() {
		return reply, nil
	}
	if s.writes.Add(1) == 2 && s.secondWrite != nil {
		return reply, s.secondWrite(reply)
	}
	return reply, nil
}

func failure(code codes.Code, reason string) error {
	st, err := status.New(code, "as scripted").WithDetails(&errdetails.ErrorInfo{Reason: reason})
	if err != nil {
		return err
	}
	return st.Err()
}

// run runs a command against the server, in a folder with a file for each stream. It must end with a
// status, and print each of some phrases. run returns all that it has printed.
func (s *smallServer) run(t *testing.T, command string, exit int, phrases ...string) string {
	t.Helper()
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	server := grpc.NewServer()
	pb.RegisterRegistryServiceServer(server, s)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	s.writes.Store(0)

	cmd := exec.CommandContext(t.Context(), "registry", strings.Fields(fmt.Sprint(command, " --server ", listener.Addr()))...)
	cmd.Dir = t.TempDir()
	for _, stream := range smallServersStreams {
		must.Do(t, os.WriteFile(filepath.Join(cmd.Dir, stream+".json"), []byte(schematest.JSON("a:long")), 0o600))
	}
	printed, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != exit {
		t.Errorf("%s: exit status %d, want %d:\n%s", command, got, exit, printed)
	}
	for _, phrase := range phrases {
		if !strings.Contains(string(printed), phrase) {
			t.Errorf("%s did not print %q:\n%s", command, phrase, printed)
		}
	}
	return string(printed)
}

func TestABatchThatMakesTooMuchIsHalved(t *testing.T) {
	s := new(smallServer)
	printed := s.run(t, "branch create s*@dev", 0, "s5@dev: created", "5 changed")
	if !strings.HasPrefix(printed, "5 changes are too many for one call, so this takes 3") || s.writes.Load() != 3 {
		t.Errorf("after %d writes:\n%s", s.writes.Load(), printed)
	}
	s.run(t, "apply . --dry-run", 0, "so this takes 3", "5 to change")
}

func TestABatchThatIsRefusedPartOfTheWayPrintsWhatWasWrittenAndWhy(t *testing.T) {
	s := &smallServer{secondWrite: func(reply *pb.BatchChangeResponse) error {
		check := reply.GetResults()[0].GetCheck()
		reply.Allowed, check.Allowed = false, false
		check.Findings = []*pb.Finding{{Rule: "TYPE_CHANGED", Severity: pb.Severity_SEVERITY_BREAKING}}
		return nil
	}}
	const howFar = "the first 2 of 5 changes were written, and 3 were not; it is safe to run the command again"
	printed := s.run(t, "apply .", 1, "s2@dev: registered as version 2", "s3@dev: refused", "TYPE_CHANGED", howFar)
	printed += s.run(t, "branch create s*@dev", 1, "s2@dev: created", "s3@dev: refused", "TYPE_CHANGED", howFar, "narrow the pattern")
	if strings.Contains(printed, "s4") || strings.Contains(printed, "nothing was written") {
		t.Error(printed)
	}
	s.run(t, "apply . -o json", 1, `"s2","outcome":"written"`, `"s3","outcome":"not written","allowed":false`, `"s5","outcome":"not written"`)
}

func TestABatchSaysWhatMayHaveBeenWritten(t *testing.T) {
	s := &smallServer{secondWrite: func(*pb.BatchChangeResponse) error { return status.Error(codes.DeadlineExceeded, "too late") }}
	s.run(t, "apply .", 3, "s2@dev: registered", "the first 2 of 5 changes were written, the next 1 may or may not have been, and 2 were not")
	s.run(t, "apply . -o json", 3, `"s3","outcome":"unknown"`, `"s4","outcome":"not written"`)
	s.run(t, "branch create s*@dev -o json", 3, `{"written":2,"unknown":1,"allowed":false`)

	s.secondWrite = func(*pb.BatchChangeResponse) error { return failure(codes.Unavailable, "DATABASE_FULL") }
	s.run(t, "apply .", 3, "the first 2 of 5 changes were written, and 3 were not")
}
