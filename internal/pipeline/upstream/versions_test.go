package upstream_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestAListIsReadWholeHoweverTheRegistryPagesIt(t *testing.T) {
	const count = 1200
	for name, adjust := range map[string]func(query string) string{
		"cut unless asked": func(query string) string {
			if strings.Contains(query, "limit") {
				return query
			}
			return "limit=500"
		},
		"never cut": func(string) string { return "" },
	} {
		t.Run(name, func(t *testing.T) {
			other := srfake.New()
			defer other.Close()
			for i := range count {
				other.SeedSchema(fmt.Sprint("subject", i), 1, i+1, sr.Schema{Schema: fmt.Sprintf(`{"type":"fixed","name":"F","size":%d}`, i+1)})
			}
			other.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				r.URL.RawQuery = adjust(r.URL.RawQuery)
				return false
			})
			registry, _, err := upstream.Open(other.URL(), upstream.Options{})
			must.Do(t, err)
			if subjects := must.Get(registry.AsUser(nil).Subjects(t.Context()))(t); len(subjects) != count {
				t.Errorf("got %d subjects", len(subjects))
			}
		})
	}
}
