package load

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheCollectorIsQuickOnlyWhileAHeavyCallHasGrownTheHeap(t *testing.T) {
	const usualPercent = 150
	defer debug.SetGCPercent(debug.SetGCPercent(usualPercent))
	synctest.Test(t, func(t *testing.T) {
		expect := func(when string, want uint64) {
			t.Helper()
			time.Sleep(2 * lookInterval)
			if got := readMetric("/gc/gogc:percent"); got != want {
				t.Errorf("%s: the collector's percent is %d, want %d", when, got, want)
			}
		}
		cache := make([]byte, muchGrowth) // what the server held before is not growth
		runtime.GC()
		var p pace
		p.beginHeavy()
		little := make([]byte, muchGrowth/2)
		expect("with a little growth", usualPercent)

		p.beginHeavy()
		much := make([]byte, muchGrowth)
		expect("with much growth", quickPercent)

		p.endHeavy()
		expect("while one call still runs", quickPercent)

		p.endHeavy()
		expect("after both calls", usualPercent)
		runtime.KeepAlive(cache)
		runtime.KeepAlive(little)
		runtime.KeepAlive(much)
	})
}

func TestAHeavyCallStartsWithACollectionOnlyAfterOneThatGrewTheHeap(t *testing.T) {
	limiter := NewLimiter()
	heavyCall := func(growth int) {
		ctx := limiter.Begin(t.Context())
		if err := Admit(ctx, 2*mib); err != nil {
			t.Fatal(err)
		}
		held := make([]byte, growth)
		Release(ctx)
		runtime.KeepAlive(held)
	}
	collectionsAfter := func(growth int) uint64 {
		const forced = "/gc/cycles/forced:gc-cycles"
		runtime.GC()
		heavyCall(growth)
		before := readMetric(forced)
		heavyCall(0)
		return readMetric(forced) - before
	}
	cache := make([]byte, muchGarbage) // what the server held before is not growth
	if n := collectionsAfter(muchGarbage * 3 / 4); n != 0 {
		t.Errorf("after a little growth there were %d collections, want none", n)
	}
	if n := collectionsAfter(muchGarbage * 5 / 4); n != 1 {
		t.Errorf("after much growth there were %d collections, want one", n)
	}
	runtime.KeepAlive(cache)
}
