package proxy_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

func TestACosmeticKeyChangeGetsTheCurrentID(t *testing.T) {
	f := start(t)
	id, _ := f.startOrders()
	for _, same := range []string{
		key(notedID),
		key(`{"name":"id","type":"int","default":0}`),
		key(`{"name":"id","type":{"type":"int","connect.default":0}}`),
		record("Renamed", intID),
	} {
		equal(t, f.accepts("orders-key", same), id)
	}
	equal(t, f.latest("orders-key"), key(intID))
	f.counted("rewritten", "", 4)
}

func TestACosmeticChangeToAKeyOfBytesGetsTheCurrentID(t *testing.T) {
	const field = `{"name":"id","type":{"type":"fixed","name":"UUID","size":16}`
	f := start(t)
	id := f.accepts("orders-key", key(field+"}"))
	f.accepts("orders-value", value(field+"}", item))
	equal(t, f.accepts("orders-key", key(field+`,"doc":"x"}`)), id)
}

func TestAKeyOfBytesCannotChangeUnseen(t *testing.T) {
	const bytesID = `{"name":"id","type":"bytes"}`
	f := start(t)
	f.accepts("orders-key", key(bytesID))
	f.accepts("orders-value", value(bytesID, item))
	f.refuses("orders-key", key(bytesID, required))
	f.refuses("orders-key", `"string"`, "KEY_FIELDS_CHANGED")
}

func TestARealKeyChangeWaitsForApproval(t *testing.T) {
	typed := func(avro string) string { return `{"name":"id","type":` + avro + `}` }
	named := func(name string) string { return typed(`{"type":"long","connect.name":"` + name + `"}`) }
	enum := func(symbols string) string { return typed(`{"type":"enum","name":"E","symbols":[` + symbols + `]}`) }
	fixed := func(size string) string { return typed(`{"type":"fixed","name":"F","size":` + size + `}`) }
	for name, c := range map[string]struct{ before, after, rule string }{
		"wider":          {intID, longID, "KEY_TYPE_CHANGED"},
		"nullable":       {intID, typed(`["null","int"]`), "KEY_NULLABILITY_CHANGED"},
		"another unit":   {named("io.debezium.time.Timestamp"), named("io.debezium.time.MicroTimestamp"), "KEY_TYPE_CHANGED"},
		"other symbols":  {enum(`"A","B"`), enum(`"B","A"`), "KEY_TYPE_CHANGED"},
		"another size":   {fixed("8"), fixed("16"), "KEY_TYPE_CHANGED"},
		"string to enum": {typed(`"string"`), enum(`"A"`), "KEY_TYPE_CHANGED"},
		"a second field": {intID, intID + "," + required, "KEY_FIELDS_CHANGED"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			old := f.accepts("orders-key", key(c.before))
			f.accepts("orders-value", value(c.before, item))

			f.approve(f.refuses("orders-key", key(c.after), c.rule, "topic rekey"))
			equal(t, f.accepts("orders-key", key(c.before)), old) // approving stops no producer, and lets no new key through
			f.approveInPlace(f.refuses("orders-key", key(c.after), "is approved", "registry topic rekey orders@master"))
			if f.accepts("orders-key", key(c.after)) == old {
				t.Error("the new key got the old one's id")
			}
			f.accepts("orders-value", value(c.after, item))
			equal(t, f.head().Epoch, 2)
			f.refuses("orders-key", key(c.before), c.rule, "update the producer")
		})
	}
}

func TestAnEarlierEpochIsNeverProposed(t *testing.T) {
	f := start(t)
	f.startOrders()
	f.approveInPlace(f.refuses("orders-key", key(longID)))
	f.accepts("orders-key", key(longID))
	f.accepts("orders-value", value(longID, item))
	before := len(f.proposals())
	f.refuses("orders-key", key(intID), "KEY_TYPE_CHANGED", "epoch 1", "--snapshot")
	f.refuses("orders-value", value(intID, item), "KEY_TYPE_CHANGED", "earlier epoch", "--snapshot")
	equal(t, len(f.proposals()), before)
}

func TestATopicThatIsBeingFilledTakesAnythingUntilItIsFilled(t *testing.T) {
	f := start(t)
	f.startOrders()
	must.Get(f.server.ResetBranch(t.Context(), &pb.ResetBranchRequest{Stream: "orders", Reason: "as agreed", ExpectedVersion: 1, Place: &pb.Place{FillingTopic: "new", TakesAnySchema: true}}))(t)
	f.accepts("new-key", key(longID))
	f.accepts("new-value", value(longID, item))
	id := f.accepts("new-key", key(intID))
	f.accepts("new-key", key(intID, item))
	f.counted("ungated", "filling", 3)
	f.headIs("id:integer item:string key(id)")

	must.Get(f.server.SetPlace(t.Context(), &pb.SetPlaceRequest{Stream: "orders", ExpectedEpoch: 2, Filled: true}))(t)
	f.refuses("new-key", key(longID), "KEY_TYPE_CHANGED")
	equal(t, f.accepts("new-key", key(notedID)), id)
}

func TestATopicThatIsFilledByHandIsGatedAsUsual(t *testing.T) {
	f := start(t)
	f.startOrders()
	must.Get(f.server.ResetBranch(t.Context(), &pb.ResetBranchRequest{Stream: "orders", Reason: "as agreed", ExpectedVersion: 1, Place: &pb.Place{FillingTopic: "new"}}))(t)
	f.refuses("new-key", key(longID), "KEY_TYPE_CHANGED")
	f.accepts("new-key", key(intID))
}

func TestAKeyKeepsItsIDWhenTheValuesFieldBecomesNullable(t *testing.T) {
	f := start(t)
	id, _ := f.startOrders()
	nullable := value(`{"name":"id","type":["null","int"]}`, item)
	f.approveInPlace(f.refuses("orders-value", nullable, "KEY_NULLABILITY_CHANGED"))
	f.accepts("orders-value", nullable)
	equal(t, f.accepts("orders-key", key(intID)), id)
}

func TestAKeyThatOnlyTheUpstreamKnowsIsGatedToo(t *testing.T) {
	f := start(t)
	id := f.seed("orders-key", key(intID))
	f.seed("orders-value", value(intID, item))
	equal(t, f.accepts("orders-key", key(notedID)), id)
	f.refuses("orders-key", key(longID), "KEY_TYPE_CHANGED", "proposal")
	f.headIs("id:integer item:string key(id)")
}

func TestCreatingAStreamApprovesNoNewKey(t *testing.T) {
	f := start(t)
	f.seed("orders-key", key(intID))
	f.registerWithGate("id:long item:string key(id)")
	f.approveInPlace(f.refuses("orders-key", key(longID), "KEY_TYPE_CHANGED"))
	f.accepts("orders-key", key(longID))
	equal(t, f.head().Epoch, 2)
}

func TestAKeyCannotSlipPastInAnotherShape(t *testing.T) {
	f := start(t)
	f.accepts("orders-key", key(`{"name":"id","type":["null","int"]}`))
	f.accepts("orders-value", value(`{"name":"id","type":["null","int"]}`, item))
	f.refuses("orders-key", key(`{"name":"id","type":["int","null"]}`), "KEY_TYPE_CHANGED")
	f.refuses("orders-key", `"int"`, "KEY_FIELDS_CHANGED")
}

func TestEveryFormOfKeyIsHeldToItsID(t *testing.T) {
	const shard = `{"name":"shard","type":"string"}`
	avro := func(text string) sr.Schema { return sr.Schema{Schema: text} }
	protobuf := func(kind string) sr.Schema {
		return sr.Schema{Schema: `syntax = "proto3"; message Key { ` + kind + ` id = 1; }`, Type: sr.TypeProtobuf}
	}
	row, document := avro(value(intID, item)), sr.Schema{Schema: `{"type":"object"}`, Type: sr.TypeJSON}
	for name, c := range map[string]struct{ before, after, value sr.Schema }{
		"a primitive":                {avro(`"int"`), avro(`"long"`), row},
		"a field outside the value":  {avro(key(intID, shard)), avro(key(longID, shard)), row},
		"a wider field in the value": {avro(key(intID)), avro(key(longID)), avro(value(longID, item))},
		"a union's order":            {avro(key(`{"name":"id","type":["null","int"]}`)), avro(key(`{"name":"id","type":["int","null"]}`)), row},
		"Protobuf":                   {protobuf("int32"), protobuf("int64"), protobuf("string")},
		"JSON Schema":                {sr.Schema{Schema: `{"type":"integer"}`, Type: sr.TypeJSON}, sr.Schema{Schema: `{"type":"number"}`, Type: sr.TypeJSON}, document},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			register := func(s sr.Schema) (int, error) { return registerAt(t.Context(), f.url, "orders-key", s) }
			old := must.Get(register(c.before))(t)
			must.Get(registerAt(t.Context(), f.url, "orders-value", c.value))(t)

			_, refusal := register(c.after)
			fails(t, refusal, http.StatusConflict, "KEY_")
			equal(t, must.Get(register(c.before))(t), old)
			f.approveInPlace(refusal.Error())
			if must.Get(register(c.after))(t) == old {
				t.Error("the new key got the old one's id")
			}
			_, refusal = register(c.before)
			fails(t, refusal, http.StatusConflict, "KEY_")
		})
	}
}

func TestAnApprovalIsForOneKeyOnly(t *testing.T) {
	f := start(t)
	f.accepts("orders-key", `"int"`)
	f.accepts("orders-value", value(intID))
	f.approveInPlace(f.refuses("orders-key", `"long"`))
	f.refuses("orders-key", `"int"`)
	f.refuses("orders-key", `"string"`)
	f.accepts("orders-key", `"long"`)
}

func TestNothingUpstreamChangesTheID(t *testing.T) {
	f := start(t)
	id, _ := f.startOrders()
	f.seed("orders-key", key(notedID))
	equal(t, f.accepts("orders-key", key(notedID)), id)
	status, _ := f.send(http.MethodDelete, "/subjects/orders-key", "")
	equal(t, status, http.StatusOK)
	equal(t, f.accepts("orders-key", record("Renamed", intID)), id)
	f.send(http.MethodDelete, "/subjects/orders-key?permanent=true", "")
	f.refuses("orders-key", key(intID), "KEY_ID_GONE")
}

func TestMetadataCannotGiveAKeyAnotherID(t *testing.T) {
	f := start(t)
	f.startOrders()
	for path, content := range map[string]string{
		"/subjects/orders-key/versions":        `{"metadata":{"properties":{"owner":"billing"}}}`,
		"/subjects/orders-key/versions?both":   fmt.Sprintf(`{"schema":%q,"metadata":{"properties":{"owner":"billing"}}}`, key(notedID)),
		"/subjects/orders-key/versions/1/tags": `{"newVersion":2}`,
		"/associations":                        `{"resourceName":"orders"}`,
	} {
		if status, answer := f.send(http.MethodPost, path, content); status != http.StatusConflict {
			t.Errorf("%s: %d %s", path, status, answer)
		}
	}
}

func TestAResetThatLeavesTheKeyAloneLetsNoOtherThrough(t *testing.T) {
	f := start(t)
	id := f.accepts("orders-key", key(`{"name":"id","type":["null","int"]}`))
	f.accepts("orders-value", value(`{"name":"id","type":["null","int"]}`))
	f.reset("")
	f.refuses("orders-key", key(`{"name":"id","type":["int","null"]}`))
	equal(t, f.accepts("orders-key", key(`{"name":"id","type":["null","int"],"doc":"x"}`)), id)
}

func TestAProducerThatOnlyLooksUpGetsTheEpochsIDOrARefusal(t *testing.T) {
	f := start(t)
	id, _ := f.startOrders()
	f.seed("orders-key", key(notedID))
	answers := func(method, path, content string, status int, phrase string) {
		t.Helper()
		got, answer := f.send(method, path, content)
		equal(t, got, status)
		contains(t, answer, phrase)
	}
	inUse := fmt.Sprintf(`"id":%d`, id)
	answers(http.MethodPost, "/subjects/orders-key?deleted=false", body(key(notedID)), http.StatusOK, inUse)
	answers(http.MethodGet, "/subjects/orders-key/versions/latest", "", http.StatusOK, inUse)
	answers(http.MethodPost, "/subjects/orders-key", body(key(longID)), http.StatusNotFound, "")

	f.reset("id:long item:string key(id)", "KEY_TYPE_CHANGED")
	answers(http.MethodPost, "/subjects/orders-key", body(key(intID)), http.StatusConflict, "epoch 1")
	answers(http.MethodGet, "/subjects/orders-key/versions/latest", "", http.StatusConflict, "epoch 1")
	answers(http.MethodPost, "/subjects/orders-key?deleted=true", body(key(intID)), http.StatusOK, inUse) // as a consumer of old records asks
}

func TestTheProxyFindsAStreamByItsTopic(t *testing.T) {
	f := start(t)
	f.registerWithGate("id:integer item:string key(id)")
	f.setPlace("orders", &pb.Place{Topic: "orders.v2"})
	f.accepts("orders.v2-key", key(intID))
	f.accepts("orders.v2-value", value(intID, item))
	f.accepts("orders.v2-value", value(intID, item, nullNote))
	f.headIs("id:integer item:string note:string? key(id)")
	f.refuses("orders-key", key(intID), "TOPIC_MOVED")
}

func TestRenamingAKeysColumnTakesOneApproval(t *testing.T) {
	const number = `{"name":"number","type":"int"}`
	f := start(t)
	f.startOrders()
	f.declareBilling()
	f.approveInPlace(f.refuses("orders-key", key(number), "KEY_FIELDS_CHANGED"))
	f.accepts("orders-key", key(number))
	f.accepts("orders-value", value(number, item))
	f.headIs("number:integer item:string key(number)")
}

func TestTheValueOfARefusedKeyLeavesItsProposalOpen(t *testing.T) {
	f := start(t)
	f.startOrders()
	refusal := f.refuses("orders-key", key(intID, item))
	f.accepts("orders-value", value(intID, item, nullNote))
	f.approveInPlace(refusal)
	f.accepts("orders-key", key(intID, item))
	equal(t, f.head().Epoch, 2)
}

func TestAKeyThatCIHasProposedGetsNoSecondProposal(t *testing.T) {
	const migrated = "id:long item:string count:long? key(id)"
	f := start(t)
	f.startOrders()
	must.Get(f.server.CreateProposal(t.Context(), &pb.CreateProposalRequest{Reason: "ids are running out", Change: &pb.CreateProposalRequest_RegisterSchema{
		RegisterSchema: &pb.RegisterSchemaRequest{Stream: "orders", Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: schematest.JSON(migrated)}},
	}}))(t)

	refusal := f.refuses("orders-key", key(longID), "is approved", "topic rekey")
	equal(t, len(f.proposals()), 1)
	contains(t, f.proposals()[0].GetProducerNote(), "has stopped at the key")
	f.approveInPlace(refusal)
	f.accepts("orders-key", key(longID))
	f.headIs(migrated)
}

func TestNoKeyIsProposedWhileTheUpstreamIsReadOnly(t *testing.T) {
	f := start(t)
	id, _ := f.startOrders()
	must.Do(t, f.other.SetMode("orders-key", sr.ModeReadOnly))
	f.refuses("orders-key", key(longID), "UPSTREAM_READ_ONLY")
	equal(t, f.accepts("orders-key", key(intID)), id)
	equal(t, len(f.proposals()), 0)
}

func TestATopicThatAStreamHasLeftIsRefused(t *testing.T) {
	f := start(t)
	f.startOrders()
	for _, topic := range []string{"orders.v2", "orders.v3"} {
		must.Get(f.server.ResetBranch(t.Context(), &pb.ResetBranchRequest{Stream: "orders", Reason: "as agreed", ExpectedVersion: f.head().Ref.Number, Place: &pb.Place{Topic: topic}}))(t)
		f.accepts(topic+"-key", key(intID))
	}
	for _, topic := range []string{"orders", "orders.v2"} {
		f.refuses(topic+"-key", key(intID), "TOPIC_MOVED")
		f.refuses(topic+"-value", value(intID, item), "TOPIC_MOVED")
	}
}

func TestAKeyWhoseSubjectNamesNoTopicGetsNoSecondID(t *testing.T) {
	f := start(t)
	for _, subject := range []string{"shop.public.orders.Key", "orders-shop.public.orders.Key", ":.staging:orders-key"} {
		id := f.accepts(subject, key(intID))
		equal(t, f.accepts(subject, key(intID)), id)
		f.refuses(subject, key(longID), "KEY_ID_CHANGED", "register the key behind the proxy")
		f.refuses(subject, key(notedID), "KEY_ID_CHANGED")
		meant := f.seed(subject, key(longID))
		equal(t, f.accepts(subject, key(longID)), meant)
	}
}
