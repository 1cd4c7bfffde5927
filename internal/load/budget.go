package load

import (
	"context"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A budget is an amount that calls share, first come first served.
type budget struct {
	size int64
	free *semaphore.Weighted
}

func newBudget(size int64) *budget { return &budget{size: size, free: semaphore.NewWeighted(size)} }

// A share is part of a budget. The zero value is none.
type share struct {
	from   *budget
	amount int64
}

// take waits for a share. Work that needs more than the whole budget gets all of it, and runs alone.
func (s *share) take(ctx context.Context, from *budget, amount int64) error {
	amount = min(amount, from.size)
	if err := from.free.Acquire(ctx, amount); err != nil {
		return err
	}
	*s = share{from, amount}
	if s.isWhole() {
		collector.hurry()
	}
	return nil
}

func (s *share) isWhole() bool { return s.from != nil && s.amount == s.from.size }

func (s *share) covers(amount int64) bool { return s.amount >= amount || s.isWhole() }

func (s *share) release() {
	if s.isWhole() {
		collector.relax()
	}
	if s.from != nil {
		s.from.free.Release(s.amount)
	}
	*s = share{}
}

// collector makes Go's collector run sooner while a call has a whole budget. At its usual pace it
// would let the heap grow to twice what that call needs.
var collector pace

type pace struct {
	mu sync.Mutex
	// hurried counts those who have asked for the quick pace, and usual is the pace to go back to.
	hurried, usual int
}

func (p *pace) hurry() {
	const quickPercent = 30
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hurried == 0 {
		p.usual = debug.SetGCPercent(quickPercent)
	}
	p.hurried++
}

func (p *pace) relax() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hurried--
	if p.hurried == 0 {
		debug.SetGCPercent(p.usual)
	}
}
