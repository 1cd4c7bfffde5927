package daemon_test

import (
	"context"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func bearing(t *testing.T, token string) context.Context {
	t.Helper()
	return metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
}

func creation(stream string) *pb.CreateStreamRequest {
	return &pb.CreateStreamRequest{Stream: stream, Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"}}
}

// answers are what each transport says to one token.
type answers struct {
	grpc               codes.Code
	confluent, console int
}

func answersTo(t *testing.T, server *servertest.Server, token string) answers {
	t.Helper()
	statusOf := func(path, header, value string) int {
		request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+server.HTTPAddr+path, nil))(t)
		request.Host = "registry.example.com" // with access control, any name will do
		request.Header.Set(header, value)
		response, err := http.DefaultClient.Do(request)
		must.Do(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	_, err := server.ListStreams(bearing(t, token), &pb.ListStreamsRequest{})
	return answers{status.Code(err), statusOf("/subjects", "Authorization", "Bearer "+token), statusOf("/ui/", "Cookie", "registry_token="+token)}
}

func TestEveryTransportTakesJWTs(t *testing.T) {
	issuer := oidctest.Start(t)
	server := servertest.Start(t, dbtest.SQLite(t), issuer.Configure)
	writer := issuer.Token(oidctest.Person("ann", "writers"))
	if got := answersTo(t, server, writer); got != (answers{codes.OK, 200, 200}) {
		t.Errorf("got %+v", got)
	}
	for _, token := range []string{"", issuer.Token(oidctest.Claims{"sub": "ann", "groups": "writers", "aud": "other"})} {
		if got := answersTo(t, server, token); got != (answers{codes.Unauthenticated, 401, 401}) {
			t.Errorf("with %q: %+v", token, got)
		}
	}
	if got := must.Get(server.CreateStream(bearing(t, writer), creation("orders")))(t).GetVersion().GetAuthor(); got != "ann@example.com" {
		t.Errorf("the author is %q", got)
	}
}

func TestServingWhileTheIssuerIsDown(t *testing.T) {
	issuer, file := oidctest.Start(t), filepath.Join(t.TempDir(), "tokens")
	issuer.Replace(oidctest.Down)
	static := must.Get(auth.CreateToken(file, "ci", []string{"reader:*"}))(t)
	server := servertest.Start(t, dbtest.SQLite(t), issuer.Configure, func(c *daemon.Config) { c.Tokens = must.Get(auth.OpenTokens(file))(t) })
	if got := answersTo(t, server, static); got != (answers{codes.OK, 200, 200}) || issuer.Requests.Load() != 0 {
		t.Errorf("a static token got %+v, after %d requests to the issuer", got, issuer.Requests.Load())
	}
	if got := answersTo(t, server, issuer.Token(oidctest.Person("ann", "readers"))); got != (answers{codes.Unavailable, 500, 503}) {
		t.Errorf("a JWT got %+v", got)
	}
}

func TestExpiryEndsAWatch(t *testing.T) {
	issuer, start := oidctest.Start(t), time.Now()
	var passed atomic.Int64
	server := servertest.Start(t, dbtest.SQLite(t), issuer.Configure, func(c *daemon.Config) {
		c.OIDC.Now = func() time.Time { return start.Add(time.Duration(passed.Load())) }
	})
	brief := issuer.Token(oidctest.Claims{"sub": "ann", "groups": "readers", "exp": start.Add(time.Minute).Unix()})
	watch := must.Get(server.Watch(bearing(t, brief), &pb.WatchRequest{}))(t)
	must.Get(watch.Recv())(t)
	passed.Store(int64(2 * time.Minute))
	must.Get(server.CreateStream(bearing(t, issuer.Token(oidctest.Person("bob", "writers"))), creation("orders")))(t)
	if got, err := watch.Recv(); status.Code(err) != codes.Unauthenticated {
		t.Errorf("got %v, %v", got, err)
	}
}
