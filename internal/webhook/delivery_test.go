package webhook_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/pgurl"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/logtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/internal/testkit/webhooktest"
	"github.com/streamschema/registry/internal/webhook"
)

const (
	asServer = "WEBHOOK_TEST_AS_SERVER"
	secret   = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz"
)

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(dbtest.Main(m))
}

// hooksFile writes a file with one webhook. A killed server's lease lasts a little longer than the timeout.
func hooksFile(t *testing.T, receiver *webhooktest.Receiver, timeout string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "webhooks.yaml")
	must.Do(t, os.WriteFile(path+".secret", []byte(secret), 0o600))
	must.Do(t, os.WriteFile(path, fmt.Appendf(nil, `console_url: https://example.com
webhooks: {name: hook, url: "%s/T0KEN", secret_file: webhooks.yaml.secret, timeout: %s}`,
		receiver.URL, timeout), 0o600))
	return path
}

func withHooks(t *testing.T, receiver *webhooktest.Receiver) func(*daemon.Config) {
	t.Helper()
	hooks := must.Get(webhook.ReadFile(hooksFile(t, receiver, "60s")))(t)
	return func(c *daemon.Config) { c.Webhooks = hooks }
}

// startProcess returns a server whose Stop is SIGKILL.
func startProcess(t *testing.T, database, hooks string) *servertest.Server {
	t.Helper()
	cmd := exec.CommandContext(context.Background(), must.Get(os.Executable())(t), "serve",
		"--database", database, "--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0", "--webhooks", hooks)
	cmd.Env = append(os.Environ(), asServer+"=1")
	log := bufio.NewScanner(must.Get(cmd.StderrPipe())(t))
	dbtest.Tether(cmd)
	must.Do(t, cmd.Start())
	var reading sync.WaitGroup
	s := &servertest.Server{Stop: sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		reading.Wait()
		_ = cmd.Wait()
	})}
	t.Cleanup(s.Stop)
	serving := regexp.MustCompile(`msg=serving grpc=(\S+) http=(\S+)`)
	for s.GRPCAddr == "" {
		if !log.Scan() {
			t.Fatal("the server did not start")
		}
		if found := serving.FindStringSubmatch(log.Text()); found != nil {
			s.GRPCAddr, s.HTTPAddr = found[1], found[2]
		}
	}
	reading.Go(func() {
		for log.Scan() {
			if line := log.Text(); strings.Contains(line, "T0KEN") || strings.Contains(line, "DATA RACE") {
				t.Errorf("the server logged %s", line)
			}
		}
	})
	s.RegistryServiceClient = pb.NewRegistryServiceClient(servertest.Dial(t, s.GRPCAddr))
	return s
}

func create(t *testing.T, s *servertest.Server, stream string) {
	t.Helper()
	must.Get(s.CreateStream(t.Context(), &pb.CreateStreamRequest{
		Stream: stream, Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: schematest.JSON("key(id) id:string")},
	}))(t)
}

// eventOf checks a post's signature, and returns its event.
func eventOf(t *testing.T, post webhooktest.Post) *pb.Event {
	t.Helper()
	must.Do(t, must.Get(standardwebhooks.NewWebhook(secret))(t).Verify(post.Body, post.Header))
	var payload struct {
		Data struct {
			Event jsontext.Value `json:"event"`
		} `json:"data"`
	}
	must.Do(t, json.Unmarshal(post.Body, &payload))
	event := new(pb.Event)
	must.Do(t, protojson.Unmarshal(payload.Data.Event, event))
	return event
}

// awaitLag waits until a server's metric says that the webhook is behind, or that it is not.
func awaitLag(t *testing.T, s *servertest.Server, behind bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	metric := regexp.MustCompile(`registry_webhook_lag_seconds\{webhook="hook"\} (\S+)`)
	for ; ; time.Sleep(20 * time.Millisecond) {
		reply, err := http.DefaultClient.Do(must.Get(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.HTTPAddr+"/metrics", nil))(t))
		must.Do(t, err)
		found := metric.FindSubmatch(must.Get(io.ReadAll(reply.Body))(t))
		must.Do(t, reply.Body.Close())
		if found != nil && (string(found[1]) != "0") == behind {
			return
		}
	}
}

func TestEveryEventArrivesOnceTheReceiverIsBack(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		receiver := webhooktest.Start(t)
		receiver.Down.Store(true)
		hooks := hooksFile(t, receiver, "2s")
		servers := make([]*servertest.Server, 1)
		if pgurl.Is(database) {
			servers = make([]*servertest.Server, 2)
		}
		restartAll := func() {
			for i, s := range servers {
				if s != nil {
					s.Stop()
				}
				servers[i] = startProcess(t, database, hooks)
			}
		}
		// Together, the rounds write more events than a sender reads at once.
		const rounds, perRound = 2, 70
		restartAll()
		for round := range rounds {
			for i := range perRound {
				create(t, servers[i%len(servers)], fmt.Sprintf("s%d.%d", round, i))
			}
			if post := receiver.Next(t.Fatalf); eventOf(t, post).GetRevision() != 1 {
				t.Fatalf("the first event was passed over for %s", post.Body)
			}
			restartAll()
		}
		for _, s := range servers {
			awaitLag(t, s, true)
		}

		receiver.Down.Store(false)
		log := must.Get(servers[0].ListEvents(t.Context(), &pb.ListEventsRequest{PageSize: 1000}))(t).GetEvents()
		if len(log) != rounds*perRound {
			t.Fatalf("the log has %d events", len(log))
		}
		revisions := map[string]int64{}
		for len(revisions) < len(log) {
			post := receiver.Next(t.Fatalf)
			event, id := eventOf(t, post), post.Header.Get(standardwebhooks.HeaderWebhookID)
			if post.Refused || revisions[id] == event.GetRevision() {
				continue
			}
			if want := log[len(revisions)]; !proto.Equal(event, want) {
				t.Fatalf("got %v, want %v", event, want)
			}
			if revisions[id] = event.GetRevision(); len(revisions) == 3 {
				restartAll()
			}
		}
		for _, s := range servers {
			awaitLag(t, s, false)
		}
	})
}

func TestReplicasPostEachNewEventOnce(t *testing.T) {
	database, receiver := dbtest.Postgres(t), webhooktest.Start(t)
	create(t, servertest.Start(t, database), "earlier")
	hooks := withHooks(t, receiver)
	servers := []*servertest.Server{servertest.Start(t, database, hooks), servertest.Start(t, database, hooks), servertest.Start(t, database, hooks)}
	const count = 30
	// Every replica learns of the first event while its post is in flight.
	receiver.Holding(func() {
		for i := range count {
			create(t, servers[i%len(servers)], fmt.Sprint("s", i))
		}
		for _, s := range servers {
			awaitLag(t, s, true)
		}
	})
	for i := range count {
		if got := eventOf(t, receiver.Next(t.Fatalf)).GetStream(); got != fmt.Sprint("s", i) {
			t.Fatalf("post %d is about %s", i, got)
		}
	}
}

func TestALostPositionDoesNotStopAWebhook(t *testing.T) {
	database, receiver := dbtest.Postgres(t), webhooktest.Start(t)
	create(t, servertest.Start(t, database), "earlier")
	must.Do(t, dbtest.Exec(t.Context(), database, `INSERT INTO webhooks (name, revision, event_id) VALUES ('hook', 7, 7)`))
	restarted, announce := context.WithTimeout(t.Context(), time.Minute)
	defer announce()
	server := servertest.Start(t, database, withHooks(t, receiver), func(c *daemon.Config) { c.Log = logtest.On("starts from now", announce) })
	<-restarted.Done()
	create(t, server, "later")
	if got := eventOf(t, receiver.Next(t.Fatalf)).GetStream(); got != "later" {
		t.Errorf("the first post is about %s", got)
	}
}
