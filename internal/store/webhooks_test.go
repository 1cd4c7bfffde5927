package store

import (
	"testing"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestOneHolderAtATimeMovesAWebhook(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		write := func(stream string) model.Position {
			commit(t, s, next(&model.Stream{Name: stream}, stream))
			return must.Get(s.Tip(t.Context()))(t)
		}
		first := write("a")
		if start := must.Get(s.WebhookPosition(t.Context(), "hook"))(t); start != first {
			t.Fatalf("a new webhook starts at %v, not %v", start, first)
		}
		second := write("b")
		move := func(what string, want bool, holder string, from, to model.Position, lease time.Duration) {
			t.Helper()
			if got := must.Get(s.MoveWebhook(t.Context(), WebhookMove{"hook", holder, from, to, lease}))(t); got != want {
				t.Fatalf("%s: moved = %t", what, got)
			}
		}
		move("taking a free lease", true, "x", first, first, time.Hour)
		move("taking another's lease", false, "y", first, first, time.Hour)
		move("moving to a lost event", false, "x", first, model.Position{Revision: second.Revision, EventID: second.EventID + 1}, 0)
		move("moving on", true, "x", first, second, 0)
		move("moving from an old position", false, "y", first, first, time.Hour)
		move("taking a lease that has ended", true, "y", second, second, time.Hour)
		s.mustExec(t, `UPDATE webhooks SET lease_start = 2 * lease_start, lease_end = 2 * lease_end`)
		move("taking a lease from a clock that was ahead", true, "x", second, second, time.Hour)
		if got := must.Get(s.WebhookPosition(t.Context(), "hook"))(t); got != second {
			t.Errorf("the webhook is at %v, not %v", got, second)
		}
	})
}

func TestAfterARestoreWebhooksStartFromNow(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		original, restored := open(t, dbtest.SQLite(t)), open(t, location)
		for _, s := range []*Store{original, restored} {
			must.Get(s.WebhookPosition(t.Context(), "hook"))(t)
		}
		commit(t, original, next(&model.Stream{Name: "a"}, "a"))
		must.Get(restored.Load(t.Context(), func(yield func(Item, error) bool) {
			must.Do(t, original.Dump(t.Context(), func(item Item) error { yield(item, nil); return nil }))
		}, SkipExactly(0)))(t)
		if got := must.Get(restored.WebhookPosition(t.Context(), "hook"))(t); got.Revision != 1 {
			t.Errorf("the webhook is at %v", got)
		}
	})
}
