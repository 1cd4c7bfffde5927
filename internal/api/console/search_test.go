package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestASearchSaysWhatMatched(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	for stream, labels := range map[string]map[string]string{"orders": {"team": "sales"}, "other": {"team": "sales-ops", "former_team": "sales"}} {
		body := &pb.CreateStreamRequest_SchemaJson{SchemaJson: jsonOf(stream + `_id:long'{"owner":"` + stream + markup + `"}' key(` + stream + `_id)`)}
		must.Get(server.CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: stream, Labels: labels, Body: body}))(t)
	}
	for search, want := range map[string]string{
		"team=sales":    `label team=sales`,
		"RDER":          `the stream’s name field orders_id long key`,
		"owner=orders*": `field orders_id long key owner=orders`,
	} {
		page := fetch(t, server, "/ui/?q="+url.QueryEscape(search), nil)
		page.check(t, http.StatusOK, want)
		if strings.Contains(page.body, "/streams/other") || strings.Contains(page.body, markup) {
			t.Errorf("a search for %s shows too much: %s", search, page.body)
		}
	}
}
