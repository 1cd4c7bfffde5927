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
	// The collector is made quick only once the heap has grown by muchGrowth. Most heavy calls need far
	// less than the worst, and would only be slowed.
	muchGrowth = 128 * mib
	// quickPercent is GOGC from then on: a collection starts whenever the heap has grown by a fifth.
	quickPercent = 20
	// A call that leaves the heap larger by muchGarbage is cleaned up after, before the next one starts.
	muchGarbage  = 64 * mib
	lookInterval = 5 * time.Millisecond
)

type pace struct {
	mu    sync.Mutex
	heavy int
	// heapBefore is the heap's size when the heavy calls began.
	heapBefore uint64
	// stopWatching is set while heavy calls run.
	stopWatching func()
	// littered is set if the last heavy call left much garbage.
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
		p.heapBefore = heapBytes()
		p.stopWatching = watchHeap(p.heapBefore + muchGrowth)
	}
	p.heavy++
}

func (p *pace) endHeavy() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.littered = heapBytes() >= p.heapBefore+muchGarbage
	p.heavy--
	if p.heavy == 0 {
		p.stopWatching()
	}
}

// watchHeap makes the collector quick once the heap reaches a size. When stop returns, the pace is as it was.
func watchHeap(size uint64) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for heapBytes() < size {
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

// heapBytes counts garbage too, until that is collected.
func heapBytes() uint64 { return readMetric("/memory/classes/heap/objects:bytes") }

func readMetric(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
