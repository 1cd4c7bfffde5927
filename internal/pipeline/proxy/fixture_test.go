package proxy_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/internal/text/document"
)

// Fields of the Avro records that the tests register.
const (
	intID    = `{"name":"id","type":"int"}`
	longID   = `{"name":"id","type":"long"}`
	notedID  = `{"name":"id","type":"int","doc":"The order's number"}`
	item     = `{"name":"item","type":"string"}`
	nullNote = `{"name":"note","type":["null","string"],"default":null}`
	required = `{"name":"required","type":"string"}`
)

func record(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func key(fields ...string) string   { return record("Key", fields...) }
func value(fields ...string) string { return record("Value", fields...) }

// envelope wraps a row as Debezium does. Its own members stand for what changes with the connector's version.
func envelope(row string, members ...string) string {
	return record("Envelope", append(members, `{"name":"before","type":["null",`+row+`]}`, `{"name":"after","type":["null","Value"]}`, `{"name":"op","type":"string"}`)...)
}

// A fixture is a gate, another registry, and a proxy in front of that.
type fixture struct {
	t      *testing.T
	server *servertest.Server
	gate   *client.Client
	other  *srfake.Registry
	url    string
}

func start(t *testing.T, options ...func(*daemon.ProxyConfig)) *fixture {
	t.Helper()
	f := &fixture{t: t, server: servertest.Start(t, dbtest.SQLite(t)), other: srfake.New()}
	t.Cleanup(f.other.Close)
	f.gate = must.Get(client.New(f.server.GRPCAddr))(t)
	t.Cleanup(func() { _ = f.gate.Close() })
	f.url = f.startProxy(options...)
	return f
}

// startProxy returns the URL of a further proxy.
func (f *fixture) startProxy(options ...func(*daemon.ProxyConfig)) string {
	f.t.Helper()
	other, _, err := upstream.Open(f.other.URL(), upstream.Options{})
	must.Do(f.t, err)
	config := daemon.ProxyConfig{
		Addr: "127.0.0.1:0", Upstream: other, Gate: f.gate,
		Serving: daemon.Serving{Log: slog.New(slog.NewTextHandler(f.t.Output(), nil))},
	}
	for _, option := range options {
		option(&config)
	}
	p := must.Get(daemon.OpenProxy(f.t.Context(), config))(f.t)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- p.Run(ctx) }()
	f.t.Cleanup(func() {
		stop()
		must.Do(f.t, <-stopped)
	})
	return "http://" + p.Addr()
}

// registerAt registers a schema as franz-go's client does.
func registerAt(ctx context.Context, url, subject string, s sr.Schema, options ...sr.ClientOpt) (int, error) {
	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	registry, err := sr.NewClient(append(options, sr.URLs(url), sr.HTTPClient(&http.Client{Transport: transport}))...)
	if err != nil {
		return 0, err
	}
	return registry.RegisterSchema(ctx, subject, s, -1, -1)
}

func (f *fixture) register(subject, avro string, options ...sr.ClientOpt) (int, error) {
	return registerAt(f.t.Context(), f.url, subject, sr.Schema{Schema: avro}, options...)
}

// accepts returns the id that a schema must get.
func (f *fixture) accepts(subject, avro string) int {
	f.t.Helper()
	return must.Get(f.register(subject, avro))(f.t)
}

// refuses returns the message of the 409 that a schema must get, and checks that the upstream did not change.
func (f *fixture) refuses(subject, avro string, phrases ...string) string {
	f.t.Helper()
	before := f.latest(subject)
	_, err := f.register(subject, avro)
	fails(f.t, err, http.StatusConflict, phrases...)
	equal(f.t, f.latest(subject), before)
	return err.Error()
}

// seed registers a schema with the upstream itself.
func (f *fixture) seed(subject, avro string) int {
	f.t.Helper()
	id, _, err := f.other.RegisterSchema(subject, sr.Schema{Schema: avro})
	return must.Get(id, err)(f.t)
}

// startOrders registers the first key and value of the topic orders, and returns their ids.
func (f *fixture) startOrders() (keyID, valueID int) {
	f.t.Helper()
	keyID = f.accepts("orders-key", key(intID))
	valueID = f.accepts("orders-value", value(intID, item))
	return keyID, valueID
}

// latest returns the upstream's last text under a subject, if any.
func (f *fixture) latest(subject string) (text string) {
	for number := 1; ; number++ {
		version, ok := f.other.GetSchema(subject, number)
		if !ok {
			return text
		}
		text = version.Schema.Schema
	}
}

func (f *fixture) head() *client.Version {
	f.t.Helper()
	return must.Get(f.gate.Version(f.t.Context(), client.Ref{Stream: "orders"}))(f.t)
}

// notes returns what the proxy has said of producers.
func (f *fixture) notes() (messages []string) {
	f.t.Helper()
	request := &pb.ListEventsRequest{Kinds: []pb.EventKind{pb.EventKind_EVENT_KIND_PRODUCER_NOTED}}
	for _, event := range must.Get(f.server.ListEvents(f.t.Context(), request))(f.t).GetEvents() {
		messages = append(messages, event.GetMessage())
	}
	return messages
}

func (f *fixture) declareBilling(fields ...string) {
	f.t.Helper()
	must.Get(f.server.DeclareConsumer(f.t.Context(), &pb.DeclareConsumerRequest{Stream: "orders", Name: "billing", Fields: fields}))(f.t)
}

func (f *fixture) setPlace(stream string, place *pb.Place) {
	f.t.Helper()
	must.Get(f.server.SetPlace(f.t.Context(), &pb.SetPlaceRequest{Stream: stream, Place: place}))(f.t)
}

// reset starts an epoch as an admin would, with the head's schema if the notation is empty.
func (f *fixture) reset(notation string, acknowledged ...string) {
	f.t.Helper()
	request := &pb.ResetBranchRequest{Stream: "orders", Acknowledge: acknowledged, Reason: "as agreed", ExpectedVersion: f.head().Ref.Number, InPlace: true}
	if notation != "" {
		request.Body = &pb.ResetBranchRequest_SchemaJson{SchemaJson: schematest.JSON(notation)}
	}
	must.Get(f.server.ResetBranch(f.t.Context(), request))(f.t)
}

func (f *fixture) hasStream(name string) bool {
	f.t.Helper()
	_, err := f.gate.Version(f.t.Context(), client.Ref{Stream: name})
	if errors.Is(err, client.ErrNotFound) {
		return false
	}
	must.Do(f.t, err)
	return true
}

func (f *fixture) proposals() []*pb.Proposal {
	f.t.Helper()
	return must.Get(f.server.ListProposals(f.t.Context(), &pb.ListProposalsRequest{}))(f.t).GetProposals()
}

// proposalIn returns the one that a refusal names.
func (f *fixture) proposalIn(refusal string) int64 {
	f.t.Helper()
	named := regexp.MustCompile(`proposal (\d+)`).FindStringSubmatch(refusal)
	if named == nil {
		f.t.Fatalf("no proposal is named in %q", refusal)
	}
	return must.Get(strconv.ParseInt(named[1], 10, 64))(f.t)
}

func (f *fixture) review(refusal string, decision pb.ReviewDecision) {
	f.t.Helper()
	must.Get(f.server.ReviewProposal(f.t.Context(), &pb.ReviewProposalRequest{Id: f.proposalIn(refusal), Decision: decision, Reason: "as agreed"}))(f.t)
}

func (f *fixture) approve(refusal string) {
	f.t.Helper()
	f.review(refusal, pb.ReviewDecision_REVIEW_DECISION_APPROVE)
}

// approveInPlace approves a change of key, and lands it as for a topic that has been emptied.
func (f *fixture) approveInPlace(refusal string) {
	f.t.Helper()
	f.approve(refusal)
	must.Get(f.server.LandProposal(f.t.Context(), &pb.LandProposalRequest{Id: f.proposalIn(refusal), InPlace: true}))(f.t)
}

// send makes a request with its path as it is written, and returns the status and the body of the answer.
func (f *fixture) send(method, path, body string) (int, string) {
	f.t.Helper()
	request := httptest.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(body))
	request.RequestURI, request.Close = "", true
	request.Header.Set("Content-Type", upstream.MediaType)
	if len(body) > document.MaxBytes { // or the refusal may close the connection while the body is still being sent
		request.Header.Set("Expect", "100-continue")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must.Do(f.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(must.Get(io.ReadAll(response.Body))(f.t))
}

// counted checks how many writes had an outcome for a reason.
func (f *fixture) counted(outcome, reason string, want int) {
	f.t.Helper()
	_, metrics := f.send(http.MethodGet, "/metrics", "")
	if line := fmt.Sprintf("registry_proxy_writes_total{outcome=%q,reason=%q} %d\n", outcome, reason, want); !strings.Contains(metrics, line) {
		f.t.Errorf("no %s among %q", line, regexp.MustCompile(`(?m)^registry_proxy_writes.*`).FindAllString(metrics, -1))
	}
}

// isWrite reports whether a request is a registration that the upstream could store.
func isWrite(r *http.Request) bool {
	content, _ := io.ReadAll(r.Body) // which the upstream then fails to read too
	r.Body = io.NopCloser(bytes.NewReader(content))
	return isRegistration(r) && !bytes.Contains(content, []byte("ACCESS_CHECK"))
}

func isRegistration(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/subjects/") && strings.HasSuffix(r.URL.Path, "/versions")
}

func fails(t *testing.T, err error, status int, phrases ...string) {
	t.Helper()
	failure, ok := errors.AsType[*sr.ResponseError](err)
	if !ok || failure.StatusCode != status {
		t.Fatalf("got %v, want status %d", err, status)
	}
	contains(t, failure.Message, phrases...)
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in %q", phrase, text)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
