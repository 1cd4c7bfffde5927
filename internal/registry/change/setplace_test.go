package change_test

import (
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/testkit/must"
)

var known = compat.Place{Topic: "shop.orders", Partitions: 6, Partitioner: "murmur2", KeyID: 7}

func setPlace(branch string, p compat.Place, rules ...string) change.SetPlace {
	c := change.SetPlace{Stream: stream, Branch: branch, Place: p}
	if len(rules) > 0 {
		c.Exceptions, c.ExpectedVersion = acknowledge(rules...), 1
	}
	return c
}

func TestSetPlace(t *testing.T) {
	placed, keyed := setPlace("", known), setPlace("", compat.Place{KeyID: 7})
	twelve, elsewhere := compat.Place{Partitions: 12}, compat.Place{Topic: "elsewhere"}
	grow := setPlace("", twelve, "PARTITIONS_CHANGED")
	runRows(t, []row{
		{name: "fills blanks", by: writer, change: placed, want: "PLACE_SET master"},
		{name: "on a protected branch", given: after(protect), by: writer, change: placed, want: "PLACE_SET master"},
		{name: "by a consumer", by: consumer, change: placed, want: "PERMISSION_DENIED"},
		{name: "again", given: after(placed), by: writer, change: placed, want: "unchanged"},
		{name: "to the default topic", change: setPlace("", compat.Place{Topic: stream}), want: "unchanged"},
		{name: "off the default topic", given: after(setPlace("", twelve)), change: setPlace("", elsewhere), want: "PLACE_SET master"},
		{name: "off the default topic with a key id", given: after(keyed), change: setPlace("", elsewhere), want: "refused TOPIC_CHANGED"},
		{name: "to a first topic with a key id", given: after(branchDev, setPlace("dev", keyed.Place)), change: setPlace("dev", elsewhere), want: "PLACE_SET dev"},
		{name: "to another stream's topic", change: setPlace("", compat.Place{Topic: "invoices"}), want: "TOPIC_TAKEN"},
		{
			name: "changes every member", given: after(placed), by: writer,
			change:   setPlace("", compat.Place{Topic: "t", Partitions: 1, Partitioner: "crc32", KeyID: 8}),
			want:     "refused TOPIC_CHANGED PARTITIONS_CHANGED PARTITIONER_CHANGED KEY_ID_CHANGED",
			proposal: "set topic t, partitions 1, partitioner crc32, key id 8, starting a new epoch",
		},
		{name: "acknowledged", given: after(placed, readNote), change: grow, want: "BRANCH_RESET master:2 in epoch 2 PARTITIONS_CHANGED"},
		{name: "acknowledged by a writer", given: after(placed), by: writer, change: grow, want: "PERMISSION_DENIED"},
		{name: "acknowledged on a protected branch", given: after(placed, protect), change: grow, want: "APPROVAL_REQUIRED"},
		{name: "acknowledged at an old head", given: after(placed, register("", wider)), change: grow, want: "HEAD_MOVED"},
		{name: "acknowledged for a blank", change: grow, want: "INVALID_ARGUMENT acknowledge"},
		{
			name: "acknowledged for no head", change: change.SetPlace{Stream: stream, Place: twelve, Exceptions: grow.Exceptions},
			want: "INVALID_ARGUMENT expected_version",
		},
		{name: "in another epoch", change: change.SetPlace{Stream: stream, Place: twelve, ExpectedEpoch: 2}, want: "EPOCH_MOVED"},
		{name: "to nothing", change: setPlace("", compat.Place{}), want: "INVALID_ARGUMENT place"},
		{name: "to a bad topic", change: setPlace("", compat.Place{Topic: "a b"}), want: "INVALID_ARGUMENT place.topic"},
		{name: "to a bad number", change: setPlace("", compat.Place{KeyID: -1}), want: "INVALID_ARGUMENT place.key_id"},
		{name: "to a bad partitioner", change: setPlace("", compat.Place{Partitioner: "9"}), want: "INVALID_ARGUMENT place.partitioner"},
		{name: "to an awaited key", change: setPlace("", compat.Place{AwaitedKey: "k"}), want: "INVALID_ARGUMENT place.awaited_key"},
	})
}

func TestNoProposalFillsABlank(t *testing.T) {
	w := newWorld(t, setPlace("", compat.Place{Partitions: 6}))
	for _, p := range []compat.Place{{KeyID: 7}, {Partitions: 12, KeyID: 7}} {
		_, err := must.Get(change.Decide(t.Context(), w.as(writer), setPlace("", p)))(t).Proposable()
		if got := describe(nil, err); got != "NEEDS_NO_PROPOSAL" {
			t.Errorf("%s: got %s", p, got)
		}
	}
}

func TestWhatANewEpochKeepsOfItsPlace(t *testing.T) {
	reset := func(head int32, notation, awaited string, rules ...string) change.Reset {
		return change.Reset{Stream: stream, Branch: "dev", Schema: source(notation), ExpectedVersion: head, AwaitedKey: awaited, Exceptions: acknowledge(rules...), Destination: inPlace}
	}
	const withCDC = first + " gone:boolean seq:long cdc(gone,seq)"
	deleteDev := change.DeleteBranch{Stream: stream, Branch: "dev"}
	rekeyMaster := change.Reset{Stream: stream, Schema: source(rekey), ExpectedVersion: 1, Exceptions: acknowledge("KEY_TYPE_CHANGED")}
	for _, c := range []struct {
		name    string
		changes []change.Change
		keyID   int32
		awaited string
	}{
		{"a plain reset", after(reset(1, wider, "")), 7, ""},
		{"a change of CDC", after(reset(1, withCDC, "", "CDC_ENABLED")), 7, ""},
		{"another key type", after(reset(1, rekey, "", "KEY_TYPE_CHANGED")), 0, ""},
		{"other key fields", after(reset(1, "id:long note:string?", "", "KEY_FIELDS_CHANGED")), 0, ""},
		{"a nullable key", after(reset(1, "key(id) id:long? note:string?", "", "KEY_NULLABILITY_CHANGED")), 0, ""},
		{"an awaited key", after(reset(1, first, "k")), 0, "k"},
		{"an awaited key, and a plain reset", after(reset(1, first, "k"), reset(2, first, "")), 0, "k"},
		{"an awaited key, and another key type", after(reset(1, first, "k"), reset(2, rekey, "", "KEY_TYPE_CHANGED")), 0, ""},
		{"an awaited key, and its id", after(reset(1, first, "k"), setPlace("dev", compat.Place{KeyID: 8})), 8, ""},
		{"another key id", after(setPlace("dev", compat.Place{KeyID: 8}, "KEY_ID_CHANGED")), 8, ""},
		{"the name used again", after(deleteDev, branchDev), 7, ""},
		{"the name used again for another key", after(deleteDev, rekeyMaster, change.CreateBranch{Stream: stream, Branch: "dev", Exceptions: rekeyMaster.Exceptions}), 0, ""},
	} {
		dev := newWorld(t, append(after(branchDev, setPlace("dev", known)), c.changes...)...).state.Branches.Get("dev")
		want := compat.Place{Topic: "shop.orders", Partitions: 6, Partitioner: "murmur2", KeyID: c.keyID, AwaitedKey: c.awaited}
		if dev.Place() != want || dev.Head.Epoch == 1 {
			t.Errorf("after %s, epoch %d has %#v", c.name, dev.Head.Epoch, dev.Place())
		}
	}
	runRows(t, []row{{name: "a long awaited key", change: reset(1, first, strings.Repeat("k", 201)), want: "INVALID_ARGUMENT awaited_key"}})
}

func TestAKeyIDLetsAKeyBeRespelled(t *testing.T) {
	spelled := func(converter, field string) change.Change {
		return register("", `key(id) note:string? id:long'{"streamschema.keySpelling":{"converter":"`+converter+`","field":"`+field+`"}}'`)
	}
	avro, keyed := spelled("Avro", "a"), setPlace("", compat.Place{KeyID: 7})
	runRows(t, []row{
		{name: "with no key id", given: after(avro), change: spelled("Avro", "b"), want: "refused KEY_RESPELLED"},
		{name: "with one", given: after(avro, keyed), change: spelled("Avro", "b"), want: "VERSION_REGISTERED master:3 in epoch 1"},
		{name: "by another converter", given: after(avro, keyed), change: spelled("JSON", "a"), want: "refused KEY_RESPELLED"},
	})
}
