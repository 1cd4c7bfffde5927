package confluent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// theirs returns Avro as a producer would write it, from fields such as k:"long".
func theirs(fields ...string) string {
	for i, field := range fields {
		name, dataType, _ := strings.Cut(field, ":")
		fields[i] = fmt.Sprintf(`{"name":%q,"type":%s}`, name, dataType)
	}
	return `{"type":"record","name":"Row","fields":[` + strings.Join(fields, ",") + `]}`
}

func TestCompatibility(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	f.makeHistory()
	f.register("read", "k:long v:integer key(k)")
	must.Get(f.API().DeclareConsumer(t.Context(), &pb.DeclareConsumerRequest{Stream: "read", Name: "billing", Fields: []string{"v"}}))(t)

	const passes, refused = `200 {"is_compatible":true,"messages":[]}`, `200 {"is_compatible":false,"messages":["`
	envelope := theirs(`before:["null",`+strings.Replace(theirs(`k:"long"`), "Row", "Value", 1)+`]`, `after:["null","Value"]`, `op:"string"`)
	envelope = strings.Replace(envelope, "Row", "Envelope", 1)
	for _, c := range []struct{ name, path, avro, want string }{
		{"our Avro with a new field", "a-value/versions", avroOf(t, "k:long w:string? key(k)"), passes},
		{"our Avro with another key", "a-value/versions/latest", avroOf(t, "k:long w:long key(k,w)"), refused + "KEY_FIELDS_CHANGED"},
		{"our Avro with no key", "a-value/versions/latest", avroOf(t, "k:long"), refused + "KEY_FIELDS_CHANGED"},
		{"other Avro keeps the key", "a-value/versions/-1", theirs(`k:"long"`, `w:["null","string"]`), passes},
		{"other Avro with a required field", "a-value/versions/4", theirs(`k:"long"`, `w:"string"`), refused + "REQUIRED_FIELD_ADDED"},
		{"other Avro with a narrower key", "a-value/versions", theirs(`k:"int"`), refused + "KEY_TYPE_CHANGED"},
		{"an envelope", "a-value/versions", envelope, passes},
		{"a consumer cannot read it", "read-value/versions", theirs(`k:"long"`, `v:"long"`), refused + "CONSUMER_BROKEN"},
		{"an old version alone", "a-value/versions/1", theirs(`k:"int"`), passes},
		{"an old version with another key", "a-value/versions/1", theirs(`k:"long"`), refused + "KEY_TYPE_CHANGED"},

		{"the same key", "a-key/versions", theirs(`k:"long"`), passes},
		{"the same key by its epoch", "a-key/versions/2", avroOf(t, "k:long"), passes},
		{"another key", "a-key/versions/latest", theirs(`k:"int"`), refused + "KEY_TYPE_CHANGED"},
		{"an old epoch's key", "a-key/versions/1", theirs(`k:"int"`), passes},
		{"a first key", "plain-key/versions", theirs(`k:"int"`), refused + "KEY_FIELDS_CHANGED"},
		{"a key that is no record", "a-key/versions", `"string"`, refused + "Invalid schema: a key must be"},

		{"a new stream", "new-value/versions/latest", theirs(`k:"long"`), passes},
		{"a new stream's key", "new-key/versions", theirs(`k:"long"`), passes},
		{"a new stream's version", "new-value/versions/1", theirs(`k:"long"`), `404 {"error_code":40401,`},
		{"a new stream's branch", "new@dev-value/versions", theirs(`k:"long"`), `404 {"error_code":40401,`},
		{"a deleted stream", "gone-value/versions", theirs(`k:"int"`), `404 {"error_code":40401,`},
		{"a missing version", "a-value/versions/5", theirs(`k:"long"`), `404 {"error_code":40402,`},
		{"a missing epoch", "a-key/versions/3", theirs(`k:"long"`), `404 {"error_code":40402,`},
		{"no version", "a-value/versions/0", theirs(`k:"long"`), `422 {"error_code":42202,`},
		{"an unknown type", "a-value/versions", theirs(`k:"lung"`), refused + "Invalid schema: "},
	} {
		t.Run(c.name, func(t *testing.T) {
			fixture{f.Client, t, f.url}.expect("POST /compatibility/subjects/"+c.path+"?verbose=true "+body(t, c.avro), c.want)
		})
	}

	const terse = "POST /compatibility/subjects/a-value/versions "
	f.expect(terse+body(t, theirs(`k:"int"`)), `200 {"is_compatible":false}`)
	f.expect(terse+body(t, theirs(`k:"lung"`)), `422 {"error_code":42201,`)
	f.expect(terse+`{"schemaType":"PROTOBUF","schema":"message A {}"}`, `422 {"error_code":42201,"message":"Invalid schema: this registry has only Avro"}`)
	f.expect("GET /subjects/a-value/versions", `200 [1,2,4]`)
	f.expect("GET /subjects?subjectPrefix=new", `200 []`)
}

func TestTheReasonsForARefusalAreBounded(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	f.register("a", wideKey)
	fields := []string{`k:"long"`}
	for i := range 103 {
		fields = append(fields, fmt.Sprintf(`f%d:"long"`, i))
	}
	registry := must.Get(sr.NewClient(sr.URLs(f.url)))(t)
	got := must.Get(registry.CheckCompatibility(sr.WithParams(t.Context(), sr.Verbose), "a-value", -1, sr.Schema{Schema: theirs(fields...)}))(t)
	if got.Is || len(got.Messages) != 101 || got.Messages[100] != "and 3 more findings" {
		t.Errorf("got %+v", got)
	}
}
