package load

import (
	"context"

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
	return nil
}

// covers reports whether the share is as large as take would make it for this amount.
func (s *share) covers(amount int64) bool {
	return s.from != nil && s.amount >= min(amount, s.from.size)
}

func (s *share) release() {
	if s.from != nil {
		s.from.free.Release(s.amount)
	}
	*s = share{}
}
