// Package spill groups more entries by key than fit in memory. A key's hash picks one of many buckets, and each
// bucket is later read by itself. So the time is linear, and the memory is that of a few buckets.
package spill

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// runBytes is how much a writer gathers before it writes a chunk for each bucket.
const runBytes = 4 << 20

// MostBuckets is as many as leave those chunks long enough to read quickly.
const MostBuckets = 1024

// A Store has entries in buckets. All but the last of each writer's go to a temporary file, which has no
// name, and so is gone however the process ends.
type Store struct {
	mutex   sync.Mutex
	file    *os.File
	size    int64
	buckets [][]chunk
	entries int64
}

// A chunk is a run of one bucket's entries: in the file, or else in held.
type chunk struct {
	at     int64
	length int
	held   []byte
}

// New returns an empty store.
func New(buckets int) *Store { return &Store{buckets: make([][]chunk, buckets)} }

// Buckets returns how many there are.
func (s *Store) Buckets() int { return len(s.buckets) }

// Len counts the entries of the writers that have been closed.
func (s *Store) Len() int64 { return s.entries }

// Close frees the disk.
func (s *Store) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is kept
	}
}

// Scan calls visit for each of a bucket's entries, in no fixed order. The slices are valid only during the call.
func (s *Store) Scan(bucket int, visit func(key, value []byte)) error {
	var buffer []byte
	for _, c := range s.buckets[bucket] {
		entries := Fields(c.held)
		if entries == nil {
			buffer = slices.Grow(buffer[:0], c.length)
			entries = buffer[:c.length]
			if _, err := s.file.ReadAt(entries, c.at); err != nil {
				return fmt.Errorf("read what was spilled to disk: %w", err)
			}
		}
		for len(entries) > 0 {
			key := entries.Bytes()
			visit(key, entries.Bytes())
		}
	}
	return nil
}

// Each visits every bucket, on all cores. Each core gets a visitor of its own, and they are made one after another.
func (s *Store) Each(ctx context.Context, newVisitor func() func(bucket int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	cores := min(runtime.GOMAXPROCS(0), len(s.buckets))
	for core := range cores {
		visit := newVisitor()
		group.Go(func() error {
			for bucket := core; bucket < len(s.buckets) && ctx.Err() == nil; bucket += cores {
				if err := visit(bucket); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
