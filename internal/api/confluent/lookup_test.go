package confluent_test

import (
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

const (
	narrowKey = "k:integer key(k)"
	wideKey   = "k:long key(k)"
	undone    = "k:long v:string? key(k)"
)

func (f fixture) reset(head *client.Version, notation string, acknowledge ...string) *client.Version {
	options := client.ResetOptions{Schema: schematest.Of(notation), Acknowledge: acknowledge, Reason: "a test"}
	return must.Get(f.Reset(f.t.Context(), head.Ref, options))(f.t).Version
}

// makeHistory makes streams that have a past:
//
//	a        1 narrowKey, then in epoch 2: 2 wideKey, 3 undone (retracted), 4 wideKey
//	a@old    1 wideKey; deleted
//	gone     1 narrowKey; deleted
//	keyless  1 narrowKey, then in epoch 2: 2 with no key
//	plain    1 with no key
//
// The schemas' ids are 1 for narrowKey, 2 for its key, 3 for wideKey, 4 for its key, and 5 for undone.
func (f fixture) makeHistory() {
	t, ctx := f.t, f.t.Context()
	f.reset(f.register("a", narrowKey), wideKey, "KEY_TYPE_CHANGED")
	head := must.Get(f.Revert(ctx, f.register("a", undone).Ref, client.RevertOptions{To: 2, Reason: "a test"}))(t).Version
	must.Get(f.CreateBranch(ctx, head.Ref, "old"))(t)
	must.Get(f.API().DeleteBranch(ctx, &pb.DeleteBranchRequest{Stream: "a", Branch: "old"}))(t)
	f.register("gone", narrowKey)
	must.Get(f.API().DeleteStream(ctx, &pb.DeleteStreamRequest{Stream: "gone"}))(t)
	f.reset(f.register("keyless", narrowKey), "k:integer", "KEY_FIELDS_CHANGED")
	f.register("plain", "k:integer")
}

func TestOnlyConsumersFindThePast(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		f := start(t, database)
		f.makeHistory()
		const noSubject, noSchema = `404 {"error_code":40401,`, `404 {"error_code":40403,`
		for _, c := range []struct{ subject, notation, consumer, producer string }{
			{"a-value", narrowKey, `"id":1,"version":1,`, noSchema},
			{"a-value", undone, `"id":5,"version":3,`, noSchema},
			{"a-key", "k:integer", `"id":2,"version":1,`, noSchema},
			{"a@old-value", wideKey, `"id":3,"version":1,`, noSubject},
			{"a@old-key", "k:long", `"id":4,"version":1,`, noSubject},
			{"gone-value", narrowKey, `"id":1,"version":1,`, noSubject},
			{"gone-key", "k:integer", `"id":2,"version":1,`, noSubject},
			{"keyless-key", "k:integer", `"id":2,"version":1,`, noSubject},
		} {
			path, posted := "POST /subjects/"+c.subject, " "+body(t, avroOf(t, c.notation))
			f.expect(path+"?deleted=True"+posted, `200 {"subject":"`+c.subject+`",`+c.consumer)
			f.expect(path+"?deleted=false"+posted, c.producer)
			f.expect(path+"/versions?deleted=true"+posted, `409 {"error_code":409,`)
		}
		for request, want := range map[string]string{
			"POST /subjects/a-value?deleted=true " + body(t, avroOf(t, wideKey)):       `200 {"subject":"a-value","id":3,"version":4,`,
			"POST /subjects/a-key?deleted=true " + body(t, avroOf(t, "k:long")):        `200 {"subject":"a-key","id":4,"version":2,`,
			"POST /subjects/a-value?deleted=true " + body(t, avroOf(t, "k:long")):      noSchema,
			"POST /subjects/gone-key?deleted=true " + body(t, avroOf(t, "k:long")):     noSchema,
			"POST /subjects/a@old-key?deleted=true " + body(t, avroOf(t, "k:integer")): noSchema,
			"POST /subjects/plain-key?deleted=true " + body(t, avroOf(t, "k:integer")): noSubject,
			"POST /subjects/a@new-key?deleted=true " + body(t, avroOf(t, "k:long")):    noSubject,

			"GET /subjects/gone-value/versions/1":                    noSubject,
			"GET /subjects/gone-value/versions/1?deleted=true":       `200 {"subject":"gone-value","id":1,"version":1,`,
			"GET /subjects/keyless-key/versions/latest?deleted=true": `200 {"subject":"keyless-key","id":2,"version":1,`,
			"GET /subjects/keyless-key/versions/2?deleted=true":      `404 {"error_code":40402,`,
		} {
			f.expect(request, want)
		}

		// Of two epochs with one key, the newer is found.
		back := f.reset(must.Get(f.Version(t.Context(), client.Ref{Stream: "a"}))(t), narrowKey, "KEY_TYPE_CHANGED")
		f.reset(back, "k:string key(k)", "KEY_TYPE_CHANGED")
		f.expect("POST /subjects/a-key?deleted=true "+body(t, avroOf(t, "k:integer")), `200 {"subject":"a-key","id":2,"version":3,`)
	})
}
