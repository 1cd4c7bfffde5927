package change_test

import (
	"testing"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/testkit/must"
)

var inPlace = change.Destination{InPlace: true}

func to(place compat.Place) change.Destination { return change.Destination{Place: place} }

func claim(topic, run, id string) change.Change {
	return setPlace("", compat.Place{Next: compat.NextTopic{Topic: topic, Run: run, TopicID: id}})
}

func TestAKeyWhoseIDIsKnownChangesOnlyWithADestination(t *testing.T) {
	const landed = "BRANCH_RESET master:2 in epoch 2 KEY_TYPE_CHANGED"
	reset := func(d change.Destination) change.Reset {
		return change.Reset{Stream: stream, Schema: source(rekey), ExpectedVersion: 1, Exceptions: acknowledge("KEY_TYPE_CHANGED"), Destination: d}
	}
	placed, elsewhere := setPlace("", known), compat.Place{Topic: "v2"}
	byRun := func(run string) change.Destination {
		return to(compat.Place{Topic: "v2", Next: compat.NextTopic{Topic: "v2", Run: run}})
	}
	rekeyDev := change.Reset{Stream: stream, Branch: "dev", Schema: source(rekey), ExpectedVersion: 1, Exceptions: acknowledge("KEY_TYPE_CHANGED")}
	merge := change.Merge{Stream: stream, Source: "dev", Target: "master", SourceVersion: 2, ExpectedVersion: 1, Exceptions: acknowledge("KEY_TYPE_CHANGED")}
	runRows(t, []row{
		{name: "with no key id", change: reset(change.Destination{}), want: landed},
		{name: "with none", given: after(placed), change: reset(change.Destination{}), want: "REKEY_REQUIRED", proposal: "reset the branch, starting a new epoch"},
		{name: "by a merge", given: after(placed, branchDev, rekeyDev), change: merge, want: "REKEY_REQUIRED"},
		{name: "in place", given: after(placed), change: reset(inPlace), want: landed},
		{name: "in a new topic", given: after(placed), change: reset(to(elsewhere)), want: landed},
		{name: "by a writer", given: after(placed), by: writer, change: reset(to(elsewhere)), want: "PERMISSION_DENIED"},
		{name: "on a protected branch", given: after(placed, protect), change: reset(to(elsewhere)), want: "APPROVAL_REQUIRED"},
		{name: "in the same topic", given: after(placed), change: reset(to(known)), want: "INVALID_ARGUMENT place.topic"},
		{name: "in another stream's", given: after(placed), change: reset(to(compat.Place{Topic: "invoices"})), want: "TOPIC_TAKEN"},
		{name: "with no topic", change: reset(to(compat.Place{Partitions: 2})), want: "INVALID_ARGUMENT place.topic"},
		{name: "by the latest run", given: after(claim("v2", "a", ""), claim("v2", "b", "")), change: reset(byRun("b")), want: landed},
		{name: "by an earlier run", given: after(claim("v2", "a", ""), claim("v2", "b", "")), change: reset(byRun("a")), want: "RUN_SUPERSEDED"},
		{name: "after a run for another topic", given: after(claim("v2", "a", ""), claim("v3", "b", "")), change: reset(byRun("a")), want: "RUN_SUPERSEDED"},
		{name: "by no run, in a topic that one is making", given: after(claim("v2", "a", "")), change: reset(to(elsewhere)), want: "RUN_SUPERSEDED"},
		{name: "an earlier run records its topic", given: after(claim("v2", "a", ""), claim("v2", "b", "")), change: claim("v2", "a", "1"), want: "RUN_SUPERSEDED"},
		{name: "a run claims another stream's topic", change: claim("invoices", "a", ""), want: "TOPIC_TAKEN"},
	})
}

func TestAnApprovedKeyLandsWhereItsLanderSays(t *testing.T) {
	w := newWorld(t, setPlace("", known), claim("v2", "a", ""), claim("v2", "a", "1"), claim("v2", "b", ""))
	next := w.state.Branches.Get("master").Place().Next
	if next.TopicID != "1" {
		t.Errorf("the later run has %+v", next)
	}
	p := w.propose(register("", rekey))
	if got := describe(w.try(writer, register("", rekey))) + describe(change.Land(t.Context(), w.as(writer), p, change.Destination{})); got != "REKEY_REQUIREDREKEY_REQUIRED" {
		t.Errorf("with no destination: %s", got)
	}
	if got := describe(change.Land(t.Context(), w.as(writer), p, inPlace)); got != "PERMISSION_DENIED" {
		t.Errorf("a writer's landing in place: %s", got)
	}
	outcome := must.Get(change.Land(t.Context(), w.as(writer), p, to(compat.Place{Topic: "v2", Partitions: 12, KeyID: 9, Next: next})))(t)
	if got := outcome.After.Branches.Get("master").Place(); got != (compat.Place{Topic: "v2", Partitions: 12, KeyID: 9, Former: "shop.orders"}) {
		t.Errorf("the place is %#v", got)
	}

	w = newWorld(t, readNote)
	p = w.propose(register("", "key(id) id:long"))
	if got := describe(change.Land(t.Context(), w.as(writer), p, to(compat.Place{Topic: "v2"}))); got != "INVALID_ARGUMENT place" {
		t.Errorf("a proposal that starts no epoch gives %s", got)
	}
}

func TestAWriterEndsAFillingOnce(t *testing.T) {
	start := change.Reset{Stream: stream, ExpectedVersion: 1, Exceptions: acknowledge(), Destination: to(compat.Place{Topic: "v2", IsFilling: true})}
	end := func(epoch int32) change.SetPlace {
		return change.SetPlace{Stream: stream, IsFilled: true, ExpectedEpoch: epoch}
	}
	runRows(t, []row{
		{name: "on a protected branch", given: after(start, protect), by: writer, change: end(2), want: "BRANCH_RESET master:3 in epoch 3"},
		{name: "by a consumer", given: after(start), by: consumer, change: end(2), want: "PERMISSION_DENIED"},
		{name: "again", given: after(start, end(2)), by: writer, change: end(3), want: "unchanged"},
		{name: "with no filling", by: writer, change: end(1), want: "unchanged"},
		{name: "of another epoch", given: after(start), change: end(1), want: "EPOCH_MOVED"},
		{name: "a writer starts one", by: writer, change: setPlace("", compat.Place{Topic: "v2", IsFilling: true}), want: "INVALID_ARGUMENT place.filling_topic"},
	})
}
