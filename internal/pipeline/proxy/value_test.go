package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/logtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

func (f *fixture) headIs(notation string) {
	f.t.Helper()
	equal(f.t, string(f.head().Schema.Canonical()), schematest.JSON(notation))
}

func (f *fixture) registerWithGate(notation string) {
	f.t.Helper()
	must.Get(f.gate.Register(f.t.Context(), client.Ref{Stream: "orders"}, schematest.Of(notation), client.RegisterOptions{AllowMissing: true}))(f.t)
}

func TestTheFirstValueCreatesTheStreamWithTheUpstreamsKey(t *testing.T) {
	f := start(t)
	f.seed("other-value", `"string"`)
	keyID, valueID := f.startOrders()
	f.headIs("id:integer item:string key(id)")
	equal(t, []int{keyID, valueID}, []int{2, 3})
	equal(t, f.latest("orders-value"), value(intID, item))
}

func TestALaterValueKeepsWhatPeopleAdded(t *testing.T) {
	const deleted, revision = `{"name":"deleted","type":"boolean"}`, `{"name":"revision","type":"long"}`
	const stream = `id:integer item:string'{"pii":true}' deleted:boolean revision:long key(id) cdc(deleted,revision)`
	f := start(t)
	f.registerWithGate(stream)
	f.accepts("orders-value", value(intID, item, deleted, revision))
	equal(t, f.head().Ref.Number, 1)
	f.accepts("orders-value", value(intID, item, deleted, revision, nullNote))
	f.headIs(stream + " note:string?")
	f.refuses("orders-value", value(intID, item, deleted, nullNote), "CDC_")
}

func TestAnEnvelopeCannotDropAColumnThatCDCNeeds(t *testing.T) {
	const revision = `{"name":"revision","type":"long"}`
	const stream = "id:integer revision:long gone:boolean key(id) cdc(gone,revision)"
	f := start(t)
	f.registerWithGate(stream)
	f.accepts("orders-value", envelope(value(intID, revision)))
	f.accepts("orders-value", envelope(value(intID, revision), item))
	f.headIs(stream) // gone was never a column, so flattening fills it

	f.approve(f.refuses("orders-value", envelope(value(intID)), "CDC_DISABLED"))
	f.accepts("orders-value", envelope(value(intID)))
	f.headIs("id:integer gone:boolean key(id)")
}

func TestARestartWithAnOlderValueMovesNothing(t *testing.T) {
	f := start(t)
	_, first := f.startOrders()
	f.accepts("orders-value", value(intID, item, nullNote))
	f.registerWithGate(`id:integer item:string'{"pii":true}' note:string? key(id)`)
	equal(t, f.accepts("orders-value", value(intID, item)), first)
	equal(t, f.head().Ref.Number, 3)
	equal(t, f.latest("orders-value"), value(intID, item, nullNote))
}

// An upgrade of Debezium changes its envelope, so the upstream does not know an old row in it.
func TestAnOlderValueIsKnownInAnotherSpelling(t *testing.T) {
	const pii = `id:integer'{"pii":true}' item:string `
	t.Run("of the epoch", func(t *testing.T) {
		f := start(t)
		f.accepts("orders-key", key(intID))
		f.accepts("orders-value", envelope(value(intID, item), item))
		f.registerWithGate(pii + "note:string? key(id)")
		f.accepts("orders-value", envelope(value(intID, item)))
		equal(t, f.head().Ref.Number, 2)
	})
	t.Run("retracted", func(t *testing.T) {
		f := start(t)
		f.accepts("orders-key", key(intID))
		f.accepts("orders-value", envelope(value(intID, item), item))
		f.accepts("orders-value", envelope(value(intID, item, nullNote), item))
		must.Get(f.gate.Revert(t.Context(), f.head().Ref, client.RevertOptions{To: 1, Reason: "a mistake"}))(t)
		f.registerWithGate(pii + "key(id)")
		f.refuses("orders-value", envelope(value(intID, item, nullNote)), "VERSION_RETRACTED")
	})
}

func TestABreakingValuePassesOnceItIsApproved(t *testing.T) {
	for rule, changed := range map[string]string{"TYPE_CHANGED": value(intID, `{"name":"item","type":"long"}`), "REQUIRED_FIELD_ADDED": value(intID, item, required)} {
		t.Run(rule, func(t *testing.T) {
			f := start(t)
			f.startOrders()
			refusal := f.refuses("orders-value", changed, rule)
			equal(t, f.refuses("orders-value", changed), refusal) // trying again is no approval, and opens no other proposal
			f.approve(refusal)
			equal(t, f.head().Ref.Number, 1)
			f.accepts("orders-value", changed)
			equal(t, f.head().Ref.Number, 2)
			equal(t, f.latest("orders-value"), changed)
		})
	}
}

func TestARefusalNamesTheConsumersAndARejection(t *testing.T) {
	f := start(t)
	f.startOrders()
	must.Get(f.gate.DeclareConsumer(t.Context(), "billing", client.Ref{Stream: "orders"}, client.DeclareOptions{}))(t)
	refusal := f.refuses("orders-value", value(intID), "CONSUMER_BROKEN", "billing")
	f.review(refusal, pb.ReviewDecision_REVIEW_DECISION_REJECT)
	f.refuses("orders-value", value(intID), "rejected", "as agreed")
}

func TestARetractedValueGetsNoID(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.accepts("orders-value", value(intID, item, nullNote))
	must.Get(f.gate.Revert(t.Context(), f.head().Ref, client.RevertOptions{To: 1, Reason: "a mistake"}))(t)
	f.refuses("orders-value", value(intID, item, nullNote), "VERSION_RETRACTED")
}

func TestAStreamCannotLeaveTheGateThroughAnotherKindOfSchema(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.refuses("orders-value", `"string"`, "CONVERSION_UNSUPPORTED")
}

func TestARefusalAdvisesNoFlagOfConvert(t *testing.T) {
	f := start(t)
	f.startOrders()
	// The upstream may know the type, so only the proxy objects.
	f.other.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isLookUp := r.URL.Path == "/subjects/orders-value"
		if isLookUp {
			fmt.Fprint(w, `{"version":1}`)
		}
		return isLookUp
	})
	refusal := f.refuses("orders-value", value(intID, `{"name":"to","type":"Address"}`), `"Address" is neither an Avro type`)
	equal(t, strings.Contains(refusal, "--include"), false)
}

func TestReferencesAreResolvedThroughTheUpstream(t *testing.T) {
	f := start(t)
	f.seed("Address", record("Address", `{"name":"zip","type":"string"}`))
	f.seed("Address", record("Address", `{"name":"zip","type":"long"}`))
	with := func(version int) sr.Schema {
		return sr.Schema{
			Schema:     value(intID, `{"name":"to","type":"Address"}`),
			References: []sr.SchemaReference{{Name: "Address", Subject: "Address", Version: version}},
		}
	}
	must.Get(registerAt(t.Context(), f.url, "orders-value", with(1)))(t)
	f.headIs("id:integer to:struct<zip:string>")
	_, err := registerAt(t.Context(), f.url, "orders-value", with(2))
	fails(t, err, 409, "TYPE_CHANGED", "to.zip")
}

func TestAChangeOfUnitBreaksAConsumer(t *testing.T) {
	at := func(unit string) string {
		return `{"name":"at","type":{"type":"long","logicalType":"timestamp-` + unit + `"}}`
	}
	f := start(t)
	f.accepts("orders-key", key(intID))
	f.accepts("orders-value", value(intID, at("millis")))
	must.Get(f.server.DeclareConsumer(t.Context(), &pb.DeclareConsumerRequest{Stream: "orders", Name: "audit"}))(t)
	f.refuses("orders-value", value(intID, at("micros")), "SOURCE_TYPE_CHANGED", "CONSUMER_BROKEN: at at, audit would break")
}

func TestAWarningIsLoggedAndKeptInTheEvent(t *testing.T) {
	state := func(symbols string) string {
		return `{"name":"state","type":{"type":"enum","name":"State","symbols":[` + symbols + `]}}`
	}
	var logged atomic.Int32
	f := start(t, func(c *daemon.ProxyConfig) {
		c.Log = logtest.On("rule=SOURCE_TYPE_CHANGED version=orders@master:2", func() { logged.Add(1) })
	})
	f.accepts("orders-value", value(state(`"OPEN"`)))
	f.accepts("orders-value", value(state(`"OPEN","PAID"`)))
	equal(t, logged.Load(), 1)
	events := must.Get(f.server.ListEvents(t.Context(), &pb.ListEventsRequest{Rule: "SOURCE_TYPE_CHANGED"}))(t).GetEvents()
	equal(t, len(events), 1)
	equal(t, events[0].GetWarnings(), []string{"SOURCE_TYPE_CHANGED:state"})
}
