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
		runtime.KeepAlive(little)
		runtime.KeepAlive(much)
	})
}
