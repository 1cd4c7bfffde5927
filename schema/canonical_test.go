package schema_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

// diffModels compares member by member, and so does not lean on the canonical form as Equal does.
// Package cmp would take exponential time on deeply nested slices.
func diffModels(want, got *schema.Schema) string {
	if reflect.DeepEqual(want, got) {
		return ""
	}
	return fmt.Sprintf("got  %#v\nwant %#v", got, want)
}

// Fingerprints are stored. If this test fails, mend the code and leave the expectations alone.
func TestCanonicalFormIsFrozen(t *testing.T) {
	for _, c := range []struct{ notation, canonical, fingerprint string }{
		{"", `{"fields":[]}`, "01f2f9c28aa1d4d36a81ff042620b6677d25bf07c2bf4acc37b58658778a4fca"},
		{
			schematest.Orders,
			`{"fields":[{"name":"id","schema":{"nullable":false,"dataType":{"type":"string"}}},` +
				`{"name":"value","schema":{"nullable":true,"dataType":{"type":"string"}}},` +
				`{"name":"deleted","schema":{"nullable":false,"dataType":{"type":"boolean"}}},` +
				`{"name":"revision","schema":{"nullable":false,"dataType":{"type":"long"}}}],"keyFieldNames":["id"],` +
				`"changeDataCapture":{"type":"fullRow","deletionFieldName":"deleted","orderingFieldName":"revision"}}`,
			"5617682d69fde3eb4b13475cb968ae925355df3de56cbeb3d867e6579b6c9e2f",
		},
		{
			`é:map<decimal(5),array<struct<s:struct<> d:decimal(3,1)>?>>'{"😀":null,"\uffff":[1.0,-0.0,12e20,1e21,0.10,1E-21,1e-22],"b":"\u0000\u001f\n\"\\\/<\u007f\u2028","a":{}}'`,
			`{"fields":[{"name":"é","schema":{"nullable":false,"dataType":{"type":"map",` +
				`"keySchema":{"nullable":false,"dataType":{"type":"decimal","precision":5}},` +
				`"valueSchema":{"nullable":false,"dataType":{"type":"array","itemsSchema":{"nullable":true,"dataType":{"type":"struct","subFields":[` +
				`{"name":"s","schema":{"nullable":false,"dataType":{"type":"struct"}}},` +
				`{"name":"d","schema":{"nullable":false,"dataType":{"type":"decimal","precision":3,"scale":1}}}]}}}}},` +
				`"customMetadata":{"a":{},"b":"\u0000\u001f\n\"\\/<` + "\u007f\u2028" + `","` + "\uffff" +
				`":[1,0,1200000000000000000000,1e21,0.1,0.000000000000000000001,1e-22],"😀":null}}}]}`,
			"a1dbcb9f73e42218682a319ff19ce4eb6a9991e602d2c45bb725b432c9a9e2bb",
		},
	} {
		s := schematest.Of(c.notation)
		if got := string(s.Canonical()); got != c.canonical {
			t.Errorf("canonical form:\ngot  %s\nwant %s", got, c.canonical)
		}
		if got := s.Fingerprint().String(); got != c.fingerprint {
			t.Errorf("fingerprint of %s = %s", c.notation, got)
		}
	}
}

func TestIdentity(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{}`, `{"keyFieldNames": [], "changeDataCapture": null, "fields": null}`, true},
		{field(`{"type":"long"}`, ""), withMetadata(`{}`), true},
		{field(`{"type":"struct"}`, ""), field(`{"subFields":[],"type":"struct"}`, `,"customMetadata":null`), true},
		{withMetadata(`{"a":1,"b":100}`), withMetadata(`{"b":1e2,"a":1.0}`), true},
		{withMetadata(`{}`), withMetadata(`{"a":null}`), false},
		{withMetadata(`{"a":9007199254740993}`), withMetadata(`{"a":9007199254740992}`), false},
		{withMetadata(`{"a":[1,2]}`), withMetadata(`{"a":[2,1]}`), false},
		{field(`{"type":"decimal"}`, ""), field(`{"type":"decimal","precision":38,"scale":18}`, ""), false},
		{schematest.JSON("a:long b:long"), schematest.JSON("b:long a:long"), false},
		{schematest.JSON("a:long b:long key(a,b)"), schematest.JSON("a:long b:long key(b,a)"), false},
	} {
		a, errA := schema.Parse([]byte(c.a))
		b, errB := schema.Parse([]byte(c.b))
		if errA != nil || errB != nil {
			t.Fatal(errA, errB)
		}
		if got := a.Fingerprint() == b.Fingerprint(); got != c.same {
			t.Errorf("same = %v for\n%s\n%s", got, c.a, c.b)
		}
	}
}

func TestKeySchema(t *testing.T) {
	got := schematest.Of(`a:long'{"doc":"x"}' b:binary c:string? key(c,a)`).KeySchema()
	if diff := diffModels(schematest.Of("c:string? a:long"), got); diff != "" {
		t.Error(diff)
	}
	if got := schematest.Of("a:long").KeySchema(); got != nil {
		t.Errorf("with no key: %v", got)
	}
}
