package console_test

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestALargeDraftIsNeitherInflatedNorRepeated(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	seed(t, server)
	draft := strings.Repeat(`"`, 7<<20)

	posted := fetch(t, server, "/ui/try?ref=orders", url.Values{"schema": {draft}})
	if posted.status != http.StatusOK || len(posted.body) > 1<<20 || !strings.Contains(posted.body, "too large to be shown") {
		t.Errorf("a form got status %d, and a page of %d bytes", posted.status, len(posted.body))
	}

	var deflated bytes.Buffer
	w := must.Get(flate.NewWriter(&deflated, flate.BestCompression))(t)
	must.Get(w.Write([]byte(draft)))(t)
	must.Do(t, w.Close())
	linked := fetch(t, server, "/ui/try?ref=orders&draft="+base64.RawURLEncoding.EncodeToString(deflated.Bytes()), nil)
	if linked.status != http.StatusBadRequest || !strings.Contains(linked.body, "longer than 6000") {
		t.Errorf("a link got status %d", linked.status)
	}
}
