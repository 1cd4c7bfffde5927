package spill_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/streamschema/registry/internal/pipeline/topic/spill"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestEachKeysEntriesComeBackFromOneBucket(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const writers, keys = 3, 20_000
	valueOf := func(key int) []byte { return bytes.Repeat([]byte{byte(key)}, key%600) } // of 6 MB for each writer
	store := spill.New(37)
	defer store.Close()
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			w := store.Writer()
			defer w.Close()
			for key := range keys {
				if err := w.Add(fmt.Append(nil, key), valueOf(key)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()

	found := 0
	for bucket := range store.Buckets() {
		counts := map[int]int{}
		must.Do(t, store.Scan(bucket, func(encoded, value []byte) {
			var key int
			must.Get(fmt.Sscan(string(encoded), &key))(t)
			if counts[key]++; counts[key] == writers && bytes.Equal(value, valueOf(key)) {
				found++
			}
		}))
	}
	if left := must.Get(os.ReadDir(dir))(t); found != keys || store.Len() != writers*keys || len(left) > 0 {
		t.Errorf("%d keys are whole, of %d entries, and the folder has %v", found, store.Len(), left)
	}
}

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/absent")
	if err := spill.New(1).Writer().Add([]byte("k"), make([]byte, 5<<20)); err == nil || !strings.Contains(err.Error(), "$TMPDIR") {
		t.Errorf("got %v", err)
	}
}
