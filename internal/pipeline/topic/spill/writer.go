package spill

import (
	"fmt"
	"hash/maphash"
	"os"
	"slices"
)

// seed is the same for all stores, so two with as many buckets have a key in the same one.
var seed = maphash.MakeSeed()

// A Writer adds entries for one goroutine. It gathers them as they come, and sorts many at once. To append
// each to a buffer of its bucket's would miss the cache each time.
type Writer struct {
	store *Store
	// run has the entries one after another, and places has the bucket and the length of each.
	run, sorted []byte
	places      []place
	entries     int64
}

type place struct{ bucket, length uint32 }

// Writer returns a new one.
func (s *Store) Writer() *Writer { return &Writer{store: s} }

// Add adds an entry. It keeps neither slice.
func (w *Writer) Add(key, value []byte) error {
	bucket := maphash.Bytes(seed, key) >> 32 * uint64(w.store.Buckets()) >> 32
	start := len(w.run)
	w.run = AppendBytes(AppendBytes(w.run, key), value)
	w.places = append(w.places, place{uint32(bucket), uint32(len(w.run) - start)})
	w.entries++
	if len(w.run) < runBytes {
		return nil
	}
	if err := w.store.write(w.sort()); err != nil {
		return fmt.Errorf("spill to disk, in $TMPDIR: %w", err)
	}
	return nil
}

// sort empties the run, and returns its entries by bucket, with where each bucket ends.
func (w *Writer) sort() (sorted []byte, ends []int) {
	ends = make([]int, w.store.Buckets())
	for _, p := range w.places {
		ends[p.bucket] += int(p.length)
	}
	start := 0
	for bucket, length := range ends { // each moves from its bucket's start to its end, as entries are copied
		ends[bucket] = start
		start += length
	}
	w.sorted = slices.Grow(w.sorted[:0], len(w.run))[:len(w.run)]
	left := w.run
	for _, p := range w.places {
		ends[p.bucket] += copy(w.sorted[ends[p.bucket]:], left[:p.length])
		left = left[p.length:]
	}
	w.run, w.places = w.run[:0], w.places[:0]
	return w.sorted, ends
}

// Close gives the store what the writer still holds.
func (w *Writer) Close() {
	sorted, ends := w.sort()
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	w.store.addChunks(ends, func(start, end int) chunk { return chunk{held: sorted[start:end]} })
	w.store.entries += w.entries
}

func (s *Store) write(sorted []byte, ends []int) error {
	at, err := s.reserve(ends)
	if err == nil {
		_, err = s.file.WriteAt(sorted, at)
	}
	return err
}

// reserve returns the place in the file for a sorted run.
func (s *Store) reserve(ends []int) (at int64, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "registry-topic-"); err != nil {
			return 0, err
		}
		_ = os.Remove(s.file.Name()) // which fails only where an open file must have a name
	}
	at = s.size
	s.size += int64(ends[len(ends)-1])
	s.addChunks(ends, func(start, end int) chunk { return chunk{at: at + int64(start), length: end - start} })
	return at, nil
}

func (s *Store) addChunks(ends []int, between func(start, end int) chunk) {
	start := 0
	for bucket, end := range ends {
		if end > start {
			s.buckets[bucket] = append(s.buckets[bucket], between(start, end))
		}
		start = end
	}
}
