package confluent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestLists(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		f := start(t, database)
		f.makeHistory()
		f.register("a-b", "other:long") // which is after a among streams, and before it among subjects
		for request, want := range map[string]string{
			"GET /subjects": `200 ["a-b-value","a-key","a-value","keyless-value","plain-value"]`,
			"GET /subjects?subjectPrefix=:*:&offset=0&limit=-1": `200 ["a-b-value","a-key","a-value","keyless-value","plain-value"]`,
			"GET /subjects?subjectPrefix=:*:a-v":                `200 ["a-value"]`,
			"GET /subjects?subjectPrefix=:.:k&deleted=true":     `200 ["keyless-key","keyless-value"]`,
			"GET /subjects?subjectPrefix=:.other:":              `200 []`,
			"GET /subjects?deletedOnly=true&deleted=true":       `200 ["a@old-key","a@old-value","gone-key","gone-value","keyless-key"]`,
			"GET /subjects?offset=1&limit=2":                    `200 ["a-key","a-value"]`,
			"GET /subjects?offset=9223372036854775807":          `200 []`,
			"GET /subjects?offset=-1":                           `400 {"error_code":400,`,
			"GET /subjects?limit=many":                          `400 {"error_code":400,`,

			"GET /subjects/a-value/versions":                      `200 [1,2,4]`,
			"GET /subjects/a-value/versions?deleted=true":         `200 [1,2,3,4]`,
			"GET /subjects/a-value/versions?deletedOnly=true":     `200 [3]`,
			"GET /subjects/a-value/versions?offset=1&limit=1":     `200 [2]`,
			"GET /subjects/a-value/versions/3":                    `200 {"subject":"a-value","id":5,`,
			"GET /subjects/a-key/versions?deletedOnly=true":       `200 []`,
			"GET /subjects/keyless-key/versions?deletedOnly=true": `200 [1]`,
			"GET /subjects/gone-value/versions?deleted=true":      `200 [1]`,
			"GET /subjects/gone-value/versions":                   `404 {"error_code":40401,`,

			"GET /schemas/ids/1/subjects":                               `200 ["a-value","keyless-value"]`,
			"GET /schemas/ids/1/subjects?deleted=true&offset=1&limit=1": `200 ["gone-value"]`,
			"GET /schemas/ids/3/versions?limit=1":                       `200 [{"subject":"a-value","version":4}]`,
			"GET /schemas/ids/5/versions":                               `200 []`,
			"GET /schemas/ids/5/versions?deleted=true":                  `200 [{"subject":"a-value","version":3}]`,
		} {
			f.expect(request, want)
		}
	})
}

func TestListingSchemas(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		f := start(t, database)
		f.makeHistory()
		registry := must.Get(sr.NewClient(sr.URLs(f.url)))(t)
		notations := map[int]string{1: narrowKey, 2: "k:integer", 3: wideKey, 4: "k:long", 5: undone}
		for want, params := range map[string][]sr.Param{
			"a-key:1=2 a-key:2=4 a-value:1=1 a-value:2=3 a-value:4=3 keyless-value:1=1 keyless-value:2=2 plain-value:1=2": nil,
			"a-key:2=4 a-value:4=3 keyless-value:2=2 plain-value:1=2":                                                     {sr.LatestOnly},
			"a-key:2=4 a-value:1=1":                                 {sr.Offset(1), sr.Limit(2)},
			"a-value:3=5 a-value:4=3 a@old-key:1=4 a@old-value:1=3": {sr.ShowDeleted, sr.SubjectPrefix(":*:a"), sr.Offset(4)},
		} {
			var got []string
			for _, s := range must.Get(registry.AllSchemas(sr.WithParams(t.Context(), params...)))(t) {
				got = append(got, fmt.Sprintf("%s:%d=%d", s.Subject, s.Version, s.ID))
				if s.Schema.Schema != avroOf(t, notations[s.ID]) || s.GUID != guidOf(notations[s.ID]) {
					t.Errorf("the text or the guid is not that of the id: %+v", s)
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
			}
		}
	})
}

func TestAListOfSchemasIsBounded(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	for i := range 501 {
		f.register(fmt.Sprint("s", i), narrowKey)
	}
	registry := must.Get(sr.NewClient(sr.URLs(f.url)))(t)
	for _, c := range []struct{ offset, limit, want int }{{0, 0, 1000}, {0, 5000, 1000}, {1000, 0, 2}} {
		ctx := sr.WithParams(t.Context(), sr.Offset(c.offset), sr.Limit(c.limit))
		if got := len(must.Get(registry.AllSchemas(ctx))(t)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
