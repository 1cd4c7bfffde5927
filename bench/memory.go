package main

import (
	"context"
	"fmt"
)

const memoryLoad = "every cache full"

// measureMemory gives the peak of a replica whose caches are too small for its streams, and of one that has
// next to none. The difference is what the caches cost.
func (l *lab) measureMemory(ctx context.Context) (results []result, _ error) {
	origin, err := l.system(ctx, large)
	if err != nil {
		return nil, err
	}
	for _, cacheMiB := range []int{1, 64} {
		s := &system{streams: origin.streams, cacheMiB: cacheMiB}
		s.serial.Store(origin.serial.Load())
		if err := l.startRegistry(ctx, s, origin.database, ""); err != nil {
			return nil, err
		}
		err := s.fillCaches(ctx)
		results = append(results, result{Load: memoryLoad, System: fmt.Sprint("--cache-size ", cacheMiB), PeakMB: s.process.takePeakMB()})
		s.process.stop()
		origin.serial.Store(s.serial.Load())
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// fillCaches reads and writes every stream twice.
func (s *system) fillCaches(ctx context.Context) error {
	steps := []func(ctx context.Context, n int) error{
		func(ctx context.Context, n int) error { return s.version(ctx, s.stream(n), 0) },
		func(ctx context.Context, n int) error { return s.version(ctx, s.stream(n), 1) },
		func(ctx context.Context, n int) error { return s.schema(ctx, int32(1+n)) },
		func(ctx context.Context, n int) error { return s.register(ctx, s.next(s.stream(n), usualWidth)) },
	}
	return prepare(ctx, 2*s.streams*len(steps), func(ctx context.Context, n int) error { return steps[n%len(steps)](ctx, n/len(steps)) })
}
