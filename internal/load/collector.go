package load

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// collector steers Go's garbage collector while a heavy call runs: one that has a whole budget. Left
// alone, it would let the heap grow to twice what that call needs, and let the next such call start
// on top of the garbage.
var collector pace

type pace struct {
	mu    sync.Mutex
	heavy int
	// usualPercent is the setting to go back to.
	usualPercent int
	// allocatedBefore is the process's count of bytes when the heavy calls began.
	allocatedBefore uint64
	// littered is set if the last heavy calls left much garbage.
	littered bool
}

func (p *pace) beginHeavy() {
	const quickPercent = 20
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.littered {
		runtime.GC()
		p.littered = false
	}
	if p.heavy == 0 {
		p.usualPercent = debug.SetGCPercent(quickPercent)
		p.allocatedBefore = allocatedBytes()
	}
	p.heavy++
}

func (p *pace) endHeavy() {
	const muchGarbage = 64 * mib
	p.mu.Lock()
	defer p.mu.Unlock()
	p.littered = allocatedBytes()-p.allocatedBefore > muchGarbage
	p.heavy--
	if p.heavy == 0 {
		debug.SetGCPercent(p.usualPercent)
	}
}

func allocatedBytes() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
