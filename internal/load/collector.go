package load

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// collector steers Go's garbage collector while a heavy call runs: one that has a whole budget. Left
// alone, it would let the heap grow to twice what that call needs, and let the next such call start
// on top of the garbage.
var collector pace

const (
	// quickPercent makes the collector work five times as hard as usual. Most heavy calls need far less
	// than the worst, so it is used only once the heap has grown by muchGrowth.
	quickPercent = 20
	muchGrowth   = 128 * mib
	lookInterval = 5 * time.Millisecond
)

type pace struct {
	mu    sync.Mutex
	heavy int
	// stopWatching is set while heavy calls run.
	stopWatching func()
	// allocatedBefore is the process's count of bytes when the heavy calls began.
	allocatedBefore uint64
	// littered is set if the last heavy calls left much garbage.
	littered bool
}

func (p *pace) beginHeavy() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.littered {
		runtime.GC()
		p.littered = false
	}
	if p.heavy == 0 {
		p.allocatedBefore = readMetric(allocatedBytes)
		p.stopWatching = watchHeap()
	}
	p.heavy++
}

func (p *pace) endHeavy() {
	const muchGarbage = 64 * mib
	p.mu.Lock()
	defer p.mu.Unlock()
	p.littered = readMetric(allocatedBytes)-p.allocatedBefore > muchGarbage
	p.heavy--
	if p.heavy == 0 {
		p.stopWatching()
	}
}

// watchHeap makes the collector quick if the heap grows much. When stop returns, the pace is as it was.
func watchHeap() (stop func()) {
	limit := readMetric(heapBytes) + muchGrowth
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for readMetric(heapBytes) < limit {
			select {
			case <-stopping:
				return
			case <-time.After(lookInterval):
			}
		}
		usualPercent := debug.SetGCPercent(quickPercent)
		<-stopping
		debug.SetGCPercent(usualPercent)
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// The runtime's metrics that the pace goes by.
const (
	allocatedBytes = "/gc/heap/allocs:bytes"
	heapBytes      = "/memory/classes/heap/objects:bytes"
)

func readMetric(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
