// Package parallel spreads many small computations over the cores.
package parallel

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Map converts all items, several at a time, and returns the results in the items' order. Once one
// has failed it starts no more, and returns the error of the earliest. A panic counts as an error,
// since the caller's own guard against panics does not reach the other goroutines.
func Map[From, To any](items []From, convert func(From) (To, error)) ([]To, error) {
	results, errs := make([]To, len(items)), make([]error, len(items))
	convertAt := func(i int) {
		defer func() {
			if cause := recover(); cause != nil {
				errs[i] = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		results[i], errs[i] = convert(items[i])
	}
	var (
		workers sync.WaitGroup
		taken   atomic.Int64
	)
	takeNext := func() int { return int(taken.Add(1)) - 1 }
	takeAll := func() { taken.Store(int64(len(items))) }
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := takeNext(); i < len(items); i = takeNext() {
				convertAt(i)
				if errs[i] != nil {
					takeAll()
				}
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return results, nil
}
