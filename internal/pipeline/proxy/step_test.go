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

func nullable(name, avro string) string {
	return fmt.Sprintf(`{"name":%q,"type":["null",%q],"default":null}`, name, avro)
}

func TestTheStepsOfAMigrationLeaveWhatCIRegistered(t *testing.T) {
	amount, wider := nullable("amount", "int"), nullable("amount", "long")
	for name, c := range map[string]struct {
		registered string
		steps      [][]string
	}{
		"two columns":              {"id:integer amount:integer? x:integer? y:integer?", [][]string{{amount, nullable("x", "int")}}},
		"add, fill, drop, rename":  {"id:integer amount:long?", [][]string{{amount, nullable("next", "long")}, {nullable("next", "long")}, {wider}}},
		"a backfill before a drop": {"id:integer total:long?", [][]string{{amount, nullable("total", "long")}, {nullable("total", "long")}}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.accepts("orders-value", value(intID, amount))
			must.Get(f.gate.Register(t.Context(), client.Ref{Stream: "orders"}, schematest.Of(c.registered), client.RegisterOptions{AllowRemoval: true}))(t)
			f.declareBilling("id")
			for _, fields := range c.steps {
				f.accepts("orders-value", value(append([]string{intID}, fields...)...))
			}
			equal(t, f.head().Ref.Number, 2)
			contains(t, f.notes()[0], "differs from version 2")
		})
	}
}

func TestAPulledHeadStaysAndStopsOnlyHarm(t *testing.T) {
	f := start(t)
	f.registerWithGate(`id:integer'{"streamschema.column":{"number":1}}' item:string note:string? extra:string? key(id)`)
	f.declareBilling("note")
	extra := nullable("extra", "string")
	f.accepts("orders-value", value(intID, item, nullNote, extra))
	f.refuses("orders-value", value(intID, item, extra), "CONSUMER_BROKEN")
	f.refuses("orders-value", value(intID, item, nullNote, nullable("extra", "boolean")), "TYPE_CHANGED")
	f.accepts("orders-value", value(intID, item, nullNote, required))
	equal(t, f.head().Ref.Number, 1)
	contains(t, fmt.Sprint(f.notes()), "at extra", "at required")
}

func TestADropThatBreaksNobodyPassesWithAnEvent(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.declareBilling("id")
	f.accepts("orders-value", value(intID))
	f.headIs("id:integer key(id)")
	equal(t, len(must.Get(f.server.ListEvents(t.Context(), &pb.ListEventsRequest{Rule: "FIELD_REMOVED"}))(t).GetEvents()), 1)
}

func TestGoingBackPastAConsumersFieldIsNotedOnce(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.accepts("orders-value", value(intID, item, nullNote))
	f.declareBilling("note")
	f.accepts("orders-value", value(intID, item))
	f.accepts("orders-value", value(intID, item))
	equal(t, len(f.notes()), 1)
	contains(t, f.notes()[0], "gone back to version 1", "billing")
}

func TestFlatteningNeedsAnEpoch(t *testing.T) {
	f := start(t)
	f.accepts("orders-value", envelope(value(intID, item)))
	f.approve(f.refuses("orders-value", value(intID, item), "RECORD_FORMAT_CHANGED"))
	f.accepts("orders-value", value(intID, item))
	equal(t, f.head().Epoch, 2)
	f.refuses("orders-value", envelope(value(intID, item)), "RECORD_FORMAT_CHANGED")
	f.refuses("orders-value", envelope(value(intID, item, nullNote)), "RECORD_FORMAT_CHANGED")
}

func TestARefusalThatKeepsComingMeansDroppedRecords(t *testing.T) {
	f := start(t)
	f.startOrders()
	for range 19 {
		f.refuses("orders-key", key(longID))
	}
	equal(t, len(f.notes()), 0)
	for range 40 { // of which 20 come within any ten seconds
		f.refuses("orders-key", key(longID))
	}
	equal(t, len(f.notes()), 1)
	contains(t, f.proposals()[0].GetProducerNote(), "dropping records", "KEY_TYPE_CHANGED")
	_, metrics := f.send(http.MethodGet, "/metrics", "")
	contains(t, metrics, `outcome="dropping",reason="KEY_TYPE_CHANGED"`)
}

func TestTheUpstreamsVetoIsWarnedOfAndNamed(t *testing.T) {
	var warnings atomic.Int32
	f := start(t, func(c *daemon.ProxyConfig) {
		c.Log = logtest.On("subject=orders-value compatibility=BACKWARD", func() { warnings.Add(1) })
	})
	f.startOrders()
	f.other.Intercept(func(w http.ResponseWriter, r *http.Request) bool { // which passes its own check, and then refuses
		if isWrite(r) && strings.Contains(r.URL.Path, "-value") {
			http.Error(w, `{"error_code":409,"message":"its own reason"}`, http.StatusConflict)
			return true
		}
		return false
	})
	f.refuses("orders-value", value(intID, item, nullNote), "UPSTREAM_INCOMPATIBLE", "its own reason", "NONE")
	equal(t, warnings.Load(), 1)
}

func TestADropPassesOnceItsConsumerHasRetired(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.declareBilling("item")
	f.refuses("orders-value", value(intID), "CONSUMER_BROKEN")
	must.Get(f.server.RetireConsumer(t.Context(), &pb.RetireConsumerRequest{Stream: "orders", Name: "billing", Reason: "it has moved on"}))(t)
	f.accepts("orders-value", value(intID))
	f.headIs("id:integer key(id)")
}

func TestAHeadThatProducersHadLongAgoIsNotReached(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.accepts("orders-value", value(intID, item, nullNote))
	must.Get(f.gate.Register(t.Context(), f.head().Ref, schematest.Of("id:integer item:string key(id)"), client.RegisterOptions{AllowRemoval: true}))(t)
	f.accepts("orders-value", value(intID, item, nullNote, nullable("spare", "int")))
	f.headIs("id:integer item:string key(id)")
}

func TestProducersMoveTheHeadOnAfterARevert(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.accepts("orders-value", value(intID, item, nullNote))
	must.Get(f.gate.Revert(t.Context(), f.head().Ref, client.RevertOptions{To: 1, Reason: "a mistake"}))(t)
	f.accepts("orders-value", value(intID, item, nullable("count", "int")))
	f.headIs("id:integer item:string count:integer? key(id)")
}

func TestAStreamOfCIsMayHaveValuesInAnotherFormat(t *testing.T) {
	f := start(t)
	f.registerWithGate("id:integer key(id)")
	must.Get(registerAt(t.Context(), f.url, "orders-value", sr.Schema{Schema: `{"type":"object"}`, Type: sr.TypeJSON}))(t)
}

func TestARefusedKeyAndItsValueShareOneProposal(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.refuses("orders-key", key(longID))
	f.refuses("orders-value", value(longID, item), "KEY_TYPE_CHANGED")
	equal(t, len(f.proposals()), 1)
}
