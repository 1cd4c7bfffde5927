package webhook

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestWhatComesOfAPost(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "/busy":
			w.Header().Set("Retry-After", "7")
			http.Error(w, "text of the reply", http.StatusTooManyRequests)
		case "/silent":
			<-r.Context().Done()
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
		default:
			t.Errorf("%s was called", r.URL)
		}
	})
	server, closed, untrusted := httptest.NewServer(handler), httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	defer server.Close()
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed.Close()
	for _, c := range []struct {
		url, want           string
		timeout, retryAfter time.Duration
	}{
		{server.URL + "/endless", "", time.Hour, 0},
		{server.URL + "/redirect", "the receiver answered 307, and no redirect is followed", time.Hour, 0},
		{server.URL + "/busy", "the receiver answered 429", time.Hour, 7 * time.Second},
		{server.URL + "/silent", "the receiver did not answer in time", 50 * time.Millisecond, 0},
		{closed.URL, "connection refused", time.Hour, 0},
		{untrusted.URL, "the receiver's certificate is not trusted, has expired, or is for another name", time.Hour, 0},
	} {
		var got string
		retryAfter, err := Hook{url: c.url, format: slack{}, timeout: c.timeout}.post(t.Context(), notice{})
		if err != nil {
			got = err.Error()
		}
		if got != c.want || retryAfter != c.retryAfter {
			t.Errorf("%s: %q, retry after %v", c.url, got, retryAfter)
		}
	}
}

func TestPausesDoubleForOneEvent(t *testing.T) {
	var (
		s       Sender
		seconds []float64
	)
	for _, failure := range []struct {
		revision   int64
		retryAfter time.Duration
	}{{1, 0}, {1, 0}, {1, 20 * time.Second}, {1, 0}, {1, 0}, {2, 0}, {2, time.Hour}} {
		seconds = append(seconds, s.backOff(model.Position{Revision: failure.revision}, failure.retryAfter).Seconds())
	}
	if !slices.Equal(seconds, []float64{1, 2, 20, 40, 60, 1, 60}) {
		t.Errorf("paused for %v", seconds)
	}
}

func TestAnyEventFitsInASlackMessage(t *testing.T) {
	long := "\n<!here>" + strings.Repeat("&", 5000)
	n := notice{affected: slices.Repeat([]consumer{{Name: "c", Contact: long}}, 100)}
	n.Note = model.Note{Author: long, Message: long, Reason: long, Approvers: []string{long}, Waived: []string{long}}
	body, _, err := slack{}.encode(n)
	must.Do(t, err)
	var message slackMessage
	must.Do(t, json.Unmarshal(body, &message))
	if len(message.Blocks) > 50 || !strings.Contains(string(body), "and 70 more consumers") {
		t.Errorf("%d blocks", len(message.Blocks))
	}
	for _, block := range message.Blocks[:len(message.Blocks)-1] {
		if got := block.Text; got.Type != "plain_text" || len(got.Text) > 3000 || strings.ContainsAny(got.Text, "<>\n") {
			t.Errorf("%+v", got)
		}
	}
}
