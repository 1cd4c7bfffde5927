package console_test

import (
	"net/http"
	"net/url"
	"regexp"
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

func TestASearchTakesWordsAsPeopleTypeThem(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		o.fork(orders, "feature/JIRA-45-email")
		for stream, team := range map[string]string{"leads": "sales", "people": "Field Ops", "wordy": strings.Repeat("z ", 20) + "z"} {
			body := &pb.CreateStreamRequest_SchemaJson{SchemaJson: jsonOf(`email:string'{"PII":true}' 'Order #':long`)}
			must.Get(o.API().CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: stream, Labels: map[string]string{"team": team}, Body: body}))(t)
		}
		for search, want := range map[string]string{
			"email team=sales": "leads", "sales": "leads", "Team=Sales": "leads", "team=Field Ops": "people", "pii=TRUE ops": "people",
			"team=" + strings.Repeat("z ", 20) + "z": "wordy",
			"order #":                                "leads people wordy", "jira-45": "orders", "email": "leads orders people wordy", "email nowhere": "", "master": "",
		} {
			var got []string
			for _, row := range regexp.MustCompile(`class="stream" href="/ui/streams/(\w+)`).FindAllStringSubmatch(o.fetch("/ui/?q="+url.QueryEscape(search), nil).body, -1) {
				got = append(got, row[1])
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%q finds %q, not %q", search, got, want)
			}
		}
		o.sees(o.linkIn("/ui/?q=order+%23", `class="hit" href="(.*?)"`), `Find Order # long$`)
	})
}
