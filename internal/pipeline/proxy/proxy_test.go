package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/logtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/text/document"
)

func body(avro string) string { return fmt.Sprintf(`{"schema":%q}`, avro) }

func TestReadsPassUntouched(t *testing.T) {
	f := start(t)
	_, id := f.startOrders()
	direct := *f
	direct.url = f.other.URL()
	for _, request := range [][3]string{
		{http.MethodGet, fmt.Sprint("/schemas/ids/", id), ""},
		{http.MethodGet, "/subjects/orders-value/versions/latest", ""},
		{http.MethodGet, "/subjects/a%2Fb/versions?deleted=true", ""},
		{http.MethodPost, "/subjects/orders-key?deleted=true", body(key(intID))},
	} {
		status, answer := f.send(request[0], request[1], request[2])
		wantStatus, want := direct.send(request[0], request[1], request[2])
		equal(t, fmt.Sprint(status, answer), fmt.Sprint(wantStatus, want))
	}
}

func TestNothingIsWrittenForACallerWhomTheUpstreamRefuses(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.seed("old-key", key(intID))
	f.seed("old-value", value(intID))
	f.other.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		user, _, _ := r.BasicAuth()
		if user == "writer" || user == "reader" && !isRegistration(r) {
			return false
		}
		http.Error(w, `{"error_code":40301,"message":"the upstream says no"}`, http.StatusForbidden)
		return true
	})
	for _, user := range []string{"reader", "stranger"} {
		for _, c := range [][2]string{
			{"orders-value", value(intID, item)},
			{"orders-value", value(intID, item, nullNote)},
			{"orders-value", value(intID)},
			{"orders-key", key(longID)},
			{"old-key", key(intID)},
			{"new-value", value(intID)},
		} {
			_, err := f.register(c[0], c[1], sr.BasicAuth(user, "secret"))
			fails(t, err, http.StatusForbidden, "the upstream says no")
		}
	}
	equal(t, f.head().Ref.Number, 1)
	equal(t, len(f.proposals()), 0)
	equal(t, f.hasStream("new") || f.hasStream("old"), false)

	must.Get(f.register("orders-value", value(intID, item, nullNote), sr.BasicAuth("writer", "secret")))(t)
	equal(t, f.head().Ref.Number, 2)
}

func TestNothingIsWrittenOfASchemaThatTheUpstreamFindsIncompatible(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.other.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/compatibility/") {
			return false
		}
		fmt.Fprint(w, `{"is_compatible":false,"messages":["its own reason"]}`)
		return true
	})
	f.refuses("orders-value", value(intID, item, nullNote), "UPSTREAM_INCOMPATIBLE", "its own reason")
	f.refuses("orders-key", key(longID), "UPSTREAM_INCOMPATIBLE")
	equal(t, f.head().Ref.Number, 1)
	equal(t, len(f.proposals()), 0)
}

func TestASubjectsFirstSchemaIsCheckedToo(t *testing.T) {
	f := start(t)
	f.registerWithGate("id:integer item:string key(id)")
	f.refuses("orders-value", value(longID, item), "KEY_TYPE_CHANGED", "proposal")
	f.refuses("orders-key", key(longID), "KEY_TYPE_CHANGED", "proposal")
}

func TestNoSpellingOfARegistrationGoesPastTheGate(t *testing.T) {
	f := start(t)
	f.startOrders()
	for _, path := range []string{
		"/subjects/orders-key/versions/", "//subjects//orders-key/versions", "/subjects/orders%2Dkey/versions?normalize=true",
		"/subjects/:.:orders-key/versions", "/contexts/./subjects/orders-key/versions", "/x/../subjects/orders-key/versions;a=b",
	} {
		status, answer := f.send(http.MethodPost, path, body(key(longID)))
		if status != http.StatusConflict {
			t.Errorf("%s: %d %s", path, status, answer)
		}
	}
	f.other.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { // which serves the API under a prefix
		path, hasPrefix := strings.CutPrefix(r.URL.Path, "/apis/ccompat/v7")
		if hasPrefix {
			r.URL.Path = path
		}
		return false
	})
	status, answer := f.send(http.MethodPost, "/apis/ccompat/v7/subjects/orders-key/versions", body(key(longID)))
	equal(t, status, http.StatusConflict)
	contains(t, answer, "KEY_TYPE_CHANGED")
	status, _ = f.send(http.MethodPost, "/subjects/orders-key/versions", strings.Replace(body(key(longID)), "schema", "SCHEMA", 1))
	equal(t, status, http.StatusConflict)
	equal(t, f.latest("orders-key"), key(intID))
}

func TestAvroCannotBeReplacedByWhatIsNotGated(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.other.Intercept(func(w http.ResponseWriter, r *http.Request) bool { // as in the mode NONE
		isCheck := strings.HasPrefix(r.URL.Path, "/compatibility/")
		if isCheck {
			fmt.Fprint(w, `{"is_compatible":true}`)
		}
		return isCheck
	})
	for subject, rule := range map[string]string{"orders-key": "KEY_FIELDS_CHANGED", "orders-value": "CONVERSION_UNSUPPORTED"} {
		_, err := registerAt(t.Context(), f.url, subject, sr.Schema{Schema: `{"type":"object"}`, Type: sr.TypeJSON})
		fails(t, err, http.StatusConflict, rule)
	}
	// A registry that ignores this member would store the text as Avro.
	status, _ := f.send(http.MethodPost, "/subjects/orders-key/versions", fmt.Sprintf(`{"schema_type":"JSON","schema":%q}`, key(longID)))
	equal(t, status, http.StatusConflict)
}

func TestABadBodyIsNoServerError(t *testing.T) {
	f := start(t)
	for _, bad := range []string{"", "{", `{"schema":1}`, `{"schema":"\"int\"","schema":"\"long\""}`, body(strings.Repeat(" ", document.MaxBytes))} {
		status, _ := f.send(http.MethodPost, "/subjects/orders-value/versions", bad)
		equal(t, status, http.StatusUnprocessableEntity)
	}
}

func TestWhatCannotBeGatedIsForwardedCountedAndLoggedOnce(t *testing.T) {
	var logged atomic.Int32
	f := start(t, func(c *daemon.ProxyConfig) { c.Log = logtest.On("outcome=ungated", func() { logged.Add(1) }) })
	for range 2 {
		must.Get(registerAt(t.Context(), f.url, "json-value", sr.Schema{Schema: `{"type":"object"}`, Type: sr.TypeJSON}))(t)
		f.accepts("com.example.Order", value(intID))
		f.accepts("lines-value", `"string"`)
		status, _ := f.send(http.MethodPut, "/config", `{"compatibility":"NONE"}`)
		equal(t, status, http.StatusOK)
	}
	for _, reason := range []string{"not_avro", "other_subject", "not_a_row", "administration"} {
		f.counted("ungated", reason, 2)
	}
	equal(t, logged.Load(), 4)
	equal(t, f.hasStream("json") || f.hasStream("lines"), false)
}

func TestNoIDIsGivenWhileTheRegistryIsDown(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.server.Stop()
	for subject, avro := range map[string]string{"orders-key": key(intID), "orders-value": value(intID, item)} {
		_, err := f.register(subject, avro)
		fails(t, err, http.StatusServiceUnavailable, "try again")
	}
	equal(t, f.latest("orders-key"), key(intID))
	status, _ := f.send(http.MethodGet, "/readyz", "")
	equal(t, status, http.StatusOK)
}

func TestObservingRefusesNothing(t *testing.T) {
	f := start(t, func(c *daemon.ProxyConfig) { c.Observe = true })
	f.startOrders()
	for _, c := range [][2]string{{"orders-key", key(longID)}, {"orders-value", value(intID, item, required)}} {
		f.accepts(c[0], c[1])
		equal(t, f.latest(c[0]), c[1])
	}
	f.counted("would_refuse", "KEY_TYPE_CHANGED", 1)
	f.counted("would_refuse", "REQUIRED_FIELD_ADDED", 1)
	f.headIs("id:integer item:string key(id)")
	equal(t, len(f.proposals()), 0)
}
