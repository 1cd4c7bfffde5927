// Package spill groups more entries by key than fit in memory. A key's hash picks one of many buckets, and each
// bucket is later read by itself. So the time is linear, and the memory is that of a few buckets.
package spill

import (
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// mostBuckets bounds the buffers of a writer, each of which has chunkBytes.
const (
	mostBuckets = 1024
	chunkBytes  = 8 << 10
)

// BucketsFor returns how many buckets hold some entries, with about perBucket in each.
func BucketsFor(entries, perBucket int64) int { return int(min(entries/perBucket+1, mostBuckets)) }

// seed is the same for all stores, so two with as many buckets have a key in the same one.
var seed = maphash.MakeSeed()

// A Store has entries in buckets. Those that fill a buffer go to a temporary file, which has no name, and so is gone however the process ends.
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

// reserve returns the place in the file for a bucket's next chunk.
func (s *Store) reserve(bucket, length int) (at int64, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "registry-topic-"); err != nil {
			return 0, err
		}
		_ = os.Remove(s.file.Name()) // which fails only where an open file must have a name
	}
	at = s.size
	s.size += int64(length)
	s.buckets[bucket] = append(s.buckets[bucket], chunk{at: at, length: length})
	return at, nil
}

// A Writer adds entries for one goroutine.
type Writer struct {
	store   *Store
	buffers [][]byte
	entries int64
}

// Writer returns a new one.
func (s *Store) Writer() *Writer { return &Writer{store: s, buffers: make([][]byte, len(s.buckets))} }

// Add adds an entry. It keeps neither slice.
func (w *Writer) Add(key, value []byte) error {
	bucket := int(maphash.Bytes(seed, key) >> 32 * uint64(len(w.buffers)) >> 32)
	buffer := AppendBytes(AppendBytes(w.buffers[bucket], key), value)
	w.buffers[bucket] = buffer
	w.entries++
	if len(buffer) < chunkBytes {
		return nil
	}

	w.buffers[bucket] = buffer[:0]
	if cap(buffer) > 2*chunkBytes { // so that no buffer stays as large as the largest entry
		w.buffers[bucket] = nil
	}
	at, err := w.store.reserve(bucket, len(buffer))
	if err == nil {
		_, err = w.store.file.WriteAt(buffer, at)
	}
	if err != nil {
		return fmt.Errorf("spill to disk, in $TMPDIR: %w", err)
	}
	return nil
}

// Close gives the store what the writer still holds.
func (w *Writer) Close() {
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	for bucket, buffer := range w.buffers {
		if len(buffer) > 0 {
			w.store.buckets[bucket] = append(w.store.buckets[bucket], chunk{held: buffer})
		}
	}
	w.store.entries += w.entries
}

// Scan calls visit for each of a bucket's entries, in no fixed order. The slices are valid only during the call.
func (s *Store) Scan(bucket int, visit func(key, value []byte)) error {
	buffer := make([]byte, 2*chunkBytes)
	for _, c := range s.buckets[bucket] {
		entries := Fields(c.held)
		if entries == nil {
			if c.length > len(buffer) {
				buffer = make([]byte, c.length)
			}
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
