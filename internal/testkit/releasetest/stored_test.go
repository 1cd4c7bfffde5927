// Package releasetest holds the code to what earlier releases stored. Each folder in testdata is
// named after a release, and testdata/README.md says what is in it.
package releasetest

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/dynamicpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/store/backup"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// A release is the name of a folder in testdata.
type release string

const (
	firstRelease  release = "a5ce4d4"
	secondRelease release = "46c3b91"
	// secondReleaseFormat2 has only a backup and its answers.
	secondReleaseFormat2 release = "46c3b91/format2"
)

var releases = []release{firstRelease, secondRelease}

// nextSchemaID is one more than the last id that each had issued.
var nextSchemaID = map[release]int32{firstRelease: 12, secondRelease: 21, secondReleaseFormat2: 17}

func (r release) read(t *testing.T, name string) []byte {
	t.Helper()
	return must.Get(os.ReadFile(filepath.Join("testdata", string(r), name)))(t)
}

// sqlite returns the path of a copy of the release's SQLite file.
func (r release) sqlite(t *testing.T) string {
	t.Helper()
	path := dbtest.SQLite(t)
	must.Do(t, os.WriteFile(path, r.read(t, "registry.sqlite"), 0o600))
	return path
}

// postgres returns the URL of a database that holds the release's dump.
func (r release) postgres(t *testing.T) string {
	t.Helper()
	url := dbtest.Postgres(t)
	// A dump changes its session's settings, and a pooler would hand them to the next client.
	must.Do(t, dbtest.Exec(t.Context(), url, string(r.read(t, "postgres.sql"))+"RESET ALL"))
	return url
}

// onDatabases runs a test on a copy of each of the release's databases.
func (r release) onDatabases(t *testing.T, test func(t *testing.T, database string)) {
	t.Helper()
	t.Run(string(r)+"/sqlite", func(t *testing.T) { test(t, r.sqlite(t)) })
	t.Run(string(r)+"/postgres", func(t *testing.T) { test(t, r.postgres(t)) })
}

// onRestored runs a test on a database of each kind, into which the release's backup has been restored.
func (r release) onRestored(t *testing.T, test func(t *testing.T, database string)) {
	t.Helper()
	t.Run(string(r)+"/backup", func(t *testing.T) {
		dbtest.Each(t, func(t *testing.T, database string) {
			s := must.Get(store.Open(t.Context(), database))(t)
			must.Get(s.Load(t.Context(), backup.Items(bytes.NewReader(r.read(t, "registry.backup"))), store.SkipExactly(0)))(t)
			must.Do(t, s.Close())
			test(t, database)
		})
	})
}

func TestDatabasesOpenWhole(t *testing.T) {
	for _, r := range releases {
		r.onDatabases(t, r.checkServes)
	}
}

func TestBackupsRestoreWhole(t *testing.T) {
	for _, r := range append(releases, secondReleaseFormat2) {
		r.onRestored(t, r.checkServes)
	}
}

// A guardedServer has access control, with a token for each caller that the recordings name.
type guardedServer struct {
	*servertest.Server
	tokens map[string]string
}

func startGuarded(t *testing.T, database string) guardedServer {
	t.Helper()
	file, tokens := filepath.Join(t.TempDir(), "tokens"), map[string]string{}
	for name, grant := range map[string]string{"ann": "admin:*", "bob": "admin:*", "ci": "writer:*"} {
		tokens[name] = must.Get(auth.CreateToken(file, name, []string{grant}))(t)
	}
	server := servertest.Start(t, database, func(c *daemon.Config) { c.Tokens = must.Get(auth.OpenTokens(file))(t) })
	return guardedServer{server, tokens}
}

// as returns the context for a caller's calls.
func (s guardedServer) as(t *testing.T, caller string) context.Context {
	t.Helper()
	return metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+s.tokens[caller])
}

// checkServes starts a server on the release's data. It must answer as the release did, and then
// take a write.
func (r release) checkServes(t *testing.T, database string) {
	t.Helper()
	server := startGuarded(t, database)
	for line := range bytes.Lines(r.read(t, "answers.jsonl")) {
		checkAnswer(t, server, line, changedSince[r])
	}
	reply, err := server.RegisterSchema(server.as(t, "ci"), &pb.RegisterSchemaRequest{
		Stream: "orders", AllowRemoval: true,
		Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: schematest.JSON(schematest.Orders + " note:string?")},
	})
	if made := reply.GetVersion(); err != nil || made.GetNumber() != 4 || made.GetSchemaId() != nextSchemaID[r] {
		t.Errorf("the next write made %v, err = %v", made, err)
	}
}

// withoutPlaces is for the releases that had none. A default branch now has its stream's name as its topic.
var withoutPlaces = protocmp.IgnoreMessages(new(pb.Place))

// changedSince leaves out the fields of a release's replies that are meant to differ today.
var changedSince = map[release]cmp.Options{
	// It did not know these, and they are not zero for what it stored.
	firstRelease: {
		withoutPlaces,
		protocmp.IgnoreFields(new(pb.Branch), "required_approvals"),
		protocmp.IgnoreFields(new(pb.CheckSchemaResponse), "required_approvals"),
		protocmp.IgnoreFields(new(pb.CheckMergeResponse), "required_approvals"),
	},
	secondRelease: {
		withoutPlaces,
		// This digest is not stored, and now covers the change as well as its findings.
		protocmp.IgnoreFields(new(pb.Proposal), "shown"),
		// Nor is this, which it did not know.
		protocmp.IgnoreFields(new(pb.GetProposalResponse), "way_on"),
	},
	secondReleaseFormat2: {withoutPlaces},
}

// checkAnswer repeats a recorded call, and compares the replies.
func checkAnswer(t *testing.T, server guardedServer, line []byte, ignored cmp.Options) {
	t.Helper()
	var recorded struct {
		Caller  string         `json:"caller"`
		Call    string         `json:"call"`
		Request jsontext.Value `json:"request"`
		Reply   jsontext.Value `json:"reply"`
	}
	recorded.Caller = "ann" // unless the line names another
	must.Do(t, json.Unmarshal(line, &recorded))
	service := pb.File_streamschema_v1_registry_proto.Services().Get(0)
	method := service.Methods().ByName(protoreflect.Name(recorded.Call))
	request, want, got := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output()), dynamicpb.NewMessage(method.Output())
	must.Do(t, protojson.Unmarshal(recorded.Request, request))
	must.Do(t, protojson.Unmarshal(recorded.Reply, want))
	if err := server.Conn.Invoke(server.as(t, recorded.Caller), "/"+string(service.FullName())+"/"+recorded.Call, request, got); err != nil {
		t.Errorf("%s %s: %v", recorded.Call, recorded.Request, err)
	} else if diff := cmp.Diff(want, got, protocmp.Transform(), ignored); diff != "" {
		t.Errorf("%s %s (-then +now):\n%s", recorded.Call, recorded.Request, diff)
	}
}
