package confluent_test

import (
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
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
