package grpcapi_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// guarded is a server with access control, and a stream s with a branch dev that has a change.
type guarded struct {
	*fixture
	file string
}

func startGuarded(t *testing.T, database string) *guarded {
	t.Helper()
	f := start(t, database)
	f.create("s", "a:long key(a)")
	must.Get(f.branch("s@dev"))(t)
	must.Get(f.register("s@dev", "a:long b:long? key(a)"))(t)
	f.create("secret", "x:long")
	f.Stop()
	file := filepath.Join(t.TempDir(), "tokens")
	equal(t, os.WriteFile(file, nil, 0o600), nil)
	f.Server = servertest.Start(t, database, func(c *daemon.Config) { c.Tokens = must.Get(auth.OpenTokens(file))(t) })
	return &guarded{f, file}
}

// as returns the context of a new caller named ann.
func (g *guarded) as(grants ...string) context.Context {
	return metadata.AppendToOutgoingContext(g.t.Context(), "authorization", "Bearer "+must.Get(auth.CreateToken(g.file, "ann", grants))(g.t))
}

var service = pb.File_streamschema_v1_registry_proto.Services().Get(0)

// call makes any call, with a request in JSON, and waits for its first reply.
func (g *guarded) call(ctx context.Context, name, request string) error {
	method := service.Methods().ByName(protoreflect.Name(name))
	req := dynamicpb.NewMessage(method.Input())
	equal(g.t, protojson.Unmarshal([]byte(request), req), nil)
	stream := must.Get(g.Conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, fmt.Sprintf("/%s/%s", service.FullName(), name)))(g.t)
	_ = stream.SendMsg(req) // RecvMsg has the cause of any failure
	return stream.RecvMsg(dynamicpb.NewMessage(method.Output()))
}

func TestAStrangersRequestIsNotRead(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		g := startGuarded(t, database)
		tooLarge := &pb.CheckSchemaRequest{Body: &pb.CheckSchemaRequest_SchemaJson{SchemaJson: strings.Repeat(" ", 18<<20)}}
		fails(t, errOf(g.CheckSchema(t.Context(), tooLarge)), codes.Unauthenticated)
		equal(t, status.Code(errOf(g.CheckSchema(g.as("reader:*"), tooLarge))), codes.ResourceExhausted)
	})
}

func TestACallThatWasOpenedEarlyDoesNotOutlastItsToken(t *testing.T) {
	g := startGuarded(t, dbtest.SQLite(t))
	ann := g.as("admin:*")
	early := must.Get(g.Conn.NewStream(ann, &grpc.StreamDesc{ClientStreams: true}, pb.RegistryService_DeleteStream_FullMethodName))(t)
	must.Get(g.GetStream(ann, &pb.GetStreamRequest{Stream: "s"}))(t)
	equal(t, os.WriteFile(g.file, []byte("\n"), 0o600), nil)
	eventually(t, "the token is revoked", func() bool { return errOf(g.GetStream(ann, &pb.GetStreamRequest{Stream: "s"})) != nil })
	_, _ = early.SendMsg(&pb.DeleteStreamRequest{Stream: "s"}), early.CloseSend() // RecvMsg has the cause of any failure
	fails(t, early.RecvMsg(new(pb.DeleteStreamResponse)), codes.Unauthenticated)
}

func TestEveryCallNeedsItsRole(t *testing.T) {
	const s, dev = `{"stream": "s"}`, `{"stream": "s", "branch": "dev"}`
	const merge, register = `{"stream": "s", "source": "dev"}`, `{"stream": "s2", "schemaJson": "{}", "allowMissing": true}`
	calls := []struct {
		name, request string
		role          auth.Role
	}{
		{"GetStream", s, auth.Reader},
		{"ListStreams", `{}`, auth.Reader},
		{"GetBranch", dev, auth.Reader},
		{"ListBranches", s, auth.Reader},
		{"FindTopic", `{"topic": "s"}`, auth.Reader},
		{"CheckMerge", merge, auth.Reader},
		{"CheckSchema", register, auth.Reader},
		{"LookupSchema", `{"stream": "s", "schemaJson": ` + strconv.Quote(schematest.JSON("a:long key(a)")) + `}`, auth.Reader},
		{"GetVersion", s, auth.Reader},
		{"ListVersions", s, auth.Reader},
		{"DiffVersions", `{"before": ` + s + `, "after": ` + dev + `}`, auth.Reader},
		{"GetSchema", `{"schemaId": 2}`, auth.Reader},
		{"SearchFields", `{"stream": "s", "field": "a"}`, auth.Reader},
		{"ValidateRecords", s, auth.Reader},
		{"ExportSchema", `{"schemaId": 1, "format": "SCHEMA_FORMAT_FOUNDRY_DATASET"}`, auth.Reader},
		{"ListEvents", s, auth.Reader},
		{"Watch", s, auth.Reader},
		{"BatchChange", `{"items": [{"registerSchema": ` + register + `}], "validateOnly": true}`, auth.Reader},
		{"ListConsumers", s, auth.Reader},
		{"ListProposals", s, auth.Reader},
		{"DeclareConsumer", `{"stream": "s", "name": "c"}`, auth.Consumer},
		{"CreateProposal", `{"reason": "x", "retireConsumer": {"stream": "s", "name": "c"}}`, auth.Proposer},
		{"GetProposal", `{"id": 6}`, auth.Reader},
		{"ReviewProposal", `{"id": 6, "decision": "REVIEW_DECISION_APPROVE"}`, auth.Admin},
		{"LandProposal", `{"id": 6}`, auth.Writer},
		{"DeclareConsumer", `{"stream": "s", "name": "c"}`, auth.Consumer},
		{"RetireConsumer", `{"stream": "s", "name": "c"}`, auth.Consumer},
		{"SetPlace", `{"stream": "s", "place": {"partitions": 6}}`, auth.Writer},
		{"NoteProducer", `{"stream": "s", "message": "x"}`, auth.Writer},
		{"CreateStream", `{"stream": "s1", "schemaJson": "{}"}`, auth.Writer},
		{"CreateStream", `{"stream": "s3", "schemaJson": "{}", "mode": "COMPATIBILITY_MODE_NONE"}`, auth.Admin},
		{"UpdateStream", `{"stream": "s", "description": "d"}`, auth.Writer},
		{"RegisterSchema", register, auth.Writer},
		{"CreateBranch", `{"stream": "s", "branch": "one"}`, auth.Writer},
		{"CreateBranch", `{"stream": "s", "branch": "two", "schemaJson": "{}", "acknowledge": ["KEY_FIELDS_CHANGED"], "reason": "x"}`, auth.Admin},
		{"MergeBranch", merge, auth.Writer},
		{"ResetBranch", `{"stream": "s", "branch": "dev", "schemaJson": "{}", "acknowledge": ["KEY_FIELDS_CHANGED"], "reason": "x", "expectedVersion": 2}`, auth.Admin},
		{"MergeBranch", `{"stream": "s", "source": "dev", "acknowledge": ["KEY_FIELDS_CHANGED"], "reason": "x", "expectedVersion": 2, "sourceVersion": 3}`, auth.Admin},
		{"RegisterSchema", `{"stream": "s", "waive": ["REQUIRED_FIELD_ADDED:n"], "reason": "x", "schemaJson": ` + strconv.Quote(schematest.JSON("n:long")) + `}`, auth.Admin},
		{"RevertBranch", `{"stream": "s", "version": 3, "reason": "x", "expectedVersion": 4}`, auth.Admin},
		{"UpdateBranch", `{"stream": "s", "mode": "COMPATIBILITY_MODE_NONE"}`, auth.Admin},
		{"DeleteBranch", dev, auth.Admin},
		{"DeleteStream", s, auth.Admin},
		{"UndeleteStream", s, auth.Admin},
	}
	dbtest.Each(t, func(t *testing.T, database string) {
		g, walked := startGuarded(t, database), map[string]bool{}
		for _, c := range calls {
			t.Run(c.name, func(t *testing.T) {
				walked[c.name] = true
				fails(t, g.call(t.Context(), c.name, c.request), codes.Unauthenticated)
				fails(t, g.call(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer guess"), c.name, c.request), codes.Unauthenticated)
				// The caller is an admin elsewhere, and has one role too few here.
				grants := []string{"admin:elsewhere"}
				if c.role > auth.Reader {
					grants = append(grants, fmt.Sprint(c.role-1, ":*"))
				}
				want := codes.PermissionDenied
				switch c.name {
				case "ListStreams", "BatchChange":
					want = codes.OK // and shows nothing, or has the denial in its result
				case "GetSchema", "ExportSchema", "GetProposal":
					want = codes.NotFound
				}
				equal(t, status.Code(g.call(g.as(grants...), c.name, c.request)), want)
				equal(t, g.call(g.as(fmt.Sprint(c.role, ":s*")), c.name, c.request), nil)
			})
		}
		for i := range service.Methods().Len() {
			if name := string(service.Methods().Get(i).Name()); !walked[name] {
				t.Errorf("%s is not in this test", name)
			}
		}
	})
}

func TestACallerSeesOnlyWhatItMayRead(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		g := startGuarded(t, database)
		master, admin := g.as("reader:s@master"), g.as("admin:*")
		streams := must.Get(g.ListStreams(master, &pb.ListStreamsRequest{}))(t).GetStreams()
		branches := must.Get(g.ListBranches(master, &pb.ListBranchesRequest{Stream: "s"}))(t).GetBranches()
		events := must.Get(g.ListEvents(master, &pb.ListEventsRequest{}))(t).GetEvents()
		equal(t, [3]int{len(streams), len(branches), len(events)}, [3]int{1, 1, 1})
		for id, want := range []codes.Code{codes.OK, codes.OK, codes.NotFound, codes.NotFound} { // master, its key, dev, secret
			equal(t, status.Code(errOf(g.GetSchema(master, &pb.GetSchemaRequest{SchemaId: int32(id + 1)}))), want)
		}
		for _, stream := range []string{"secret", "missing"} {
			fails(t, errOf(g.GetVersion(master, &pb.GetVersionRequest{Stream: stream})), codes.PermissionDenied)
		}

		// Branching and merging need to read the source, and a branch's grant does not cover its stream.
		onDev := g.as("admin:s@dev*")
		fails(t, g.call(onDev, "CreateBranch", `{"stream": "s", "branch": "dev2"}`), codes.PermissionDenied, "reader role on s@master")
		fails(t, g.call(onDev, "MergeBranch", `{"stream": "s", "source": "master", "target": "dev"}`), codes.PermissionDenied)
		fails(t, g.call(onDev, "MergeBranch", `{"stream": "s", "source": "dev"}`), codes.PermissionDenied, "writer role on s@master")
		fails(t, g.call(g.as("writer:*@dev"), "CreateStream", `{"stream": "t", "branch": "dev", "schemaJson": "{}"}`), codes.PermissionDenied)
		fails(t, g.call(onDev, "DeleteStream", `{"stream": "s"}`), codes.PermissionDenied)

		w, _ := watchNow(master, t, g, "")
		must.Get(g.RegisterSchema(admin, registration("secret", "x:long y:long?")))(t)
		must.Get(g.RegisterSchema(admin, registration("s@dev", "a:long b:long? c:long? key(a)")))(t)
		must.Get(g.RegisterSchema(admin, registration("s", "a:long c:long? key(a)")))(t)
		seen := must.Get(w.Recv())(t).GetEvent()
		equal(t, []string{seen.GetStream(), seen.GetBranch(), seen.GetAuthor()}, []string{"s", "master", "ann"})

		// Revoking a token ends its watch, and no event slips out first.
		equal(t, os.WriteFile(g.file, nil, 0o600), nil)
		eventually(t, "the token is revoked", func() bool { return status.Code(g.call(master, "ListStreams", `{}`)) == codes.Unauthenticated })
		equal(t, g.call(g.as("admin:*"), "DeleteStream", `{"stream": "s"}`), nil)
		fails(t, errOf(w.Recv()), codes.Unauthenticated)
	})
}
