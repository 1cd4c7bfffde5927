// Package backup writes and reads a whole registry as one file, which fits either database.
//
// The file is gzipped JSON Lines: a header with the format's version, the database's items, and
// last the SHA-256 of all the lines before.
package backup

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/store"
)

const (
	formatName = "streamschema-registry-backup"
	// formatVersion rises with any change that an older release could not restore whole.
	formatVersion = 1
	// maxLine has room for the largest schema, with every byte escaped once more.
	maxLine = 8 << 20
)

// ErrDamaged is returned for a file that is not a whole backup that this release can read.
var ErrDamaged = errors.New("cannot restore this file")

// Summary says what a backup holds.
type Summary struct {
	Streams      int64 `json:"streams"`
	Schemas      int64 `json:"schemas"`
	Events       int64 `json:"events"`
	LastSchemaID int32 `json:"lastSchemaId"`
}

func (s *Summary) count(item store.Item) {
	switch {
	case item.Counters != nil:
		s.LastSchemaID = item.Counters.LastSchemaID
	case item.Schema != nil:
		s.Schemas++
	case item.Stream != nil:
		s.Streams++
	case item.Event != nil:
		s.Events++
	}
}

// Write writes a backup of one moment, while the database may be in use.
func Write(ctx context.Context, s *store.Store, w io.Writer) (Summary, error) {
	var summary Summary
	zipped, sum := gzip.NewWriter(w), sha256.New()
	put := func(l line) error {
		text, err := json.Marshal(l, json.Deterministic(true))
		if err == nil {
			_, err = io.MultiWriter(zipped, sum).Write(append(text, '\n'))
		}
		return err
	}
	if err := put(line{Format: formatName, Version: formatVersion}); err != nil {
		return summary, err
	}
	if err := s.Dump(ctx, func(item store.Item) error {
		summary.count(item)
		return put(lineOf(item))
	}); err != nil {
		return summary, err
	}
	return summary, errors.Join(put(line{SHA256: hex.EncodeToString(sum.Sum(nil))}), zipped.Close())
}

// Verify reads a backup to its end.
func Verify(r io.Reader) (Summary, error) {
	var summary Summary
	for item, err := range Items(r) {
		if err != nil {
			return summary, err
		}
		summary.count(item)
	}
	return summary, nil
}

// Items yields a backup's items. Only when they end with no error are they known to be sound.
func Items(r io.Reader) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		if err := read(r, func(item store.Item) bool { return yield(item, nil) }); err != nil {
			yield(store.Item{}, fmt.Errorf("%w: %w", ErrDamaged, err))
		}
	}
}

// Recognize reports whether a file starts as a backup does.
func Recognize(r io.Reader) bool {
	_, _, err := open(r)
	return err == nil
}

// open returns a backup's lines, with the header read.
func open(r io.Reader) (lines *bufio.Scanner, version int, err error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1F, 0x8B}) { // else someone has unpacked it
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, 0, cutShort(err)
		}
	}
	lines = bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	var header line
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &header) != nil || header.Format != formatName {
		return nil, 0, errors.New("it is not a registry backup, or it is cut short")
	}
	return lines, header.Version, nil
}

func read(r io.Reader, visit func(store.Item) bool) error {
	lines, version, err := open(r)
	if err != nil {
		return err
	}
	if version > formatVersion {
		return fmt.Errorf("it has format %d, from a newer release; this one knows formats up to %d", version, formatVersion)
	}
	sum := sha256.New()
	for {
		sum.Write(lines.Bytes())
		sum.Write([]byte{'\n'})
		if !lines.Scan() {
			return cutShort(lines.Err())
		}
		var l line
		if err := json.Unmarshal(lines.Bytes(), &l, json.RejectUnknownMembers(true)); err != nil {
			return cutShort(lines.Err())
		}
		if l.SHA256 == "" {
			if !visit(l.item()) {
				return nil
			}
			continue
		}
		if l.SHA256 != hex.EncodeToString(sum.Sum(nil)) {
			return errors.New("its checksum does not match, so it has been changed or damaged")
		}
		if lines.Scan() || lines.Err() != nil {
			return cutShort(lines.Err())
		}
		return nil
	}
}

func cutShort(cause error) error {
	if cause == nil {
		return errors.New("it is cut short or damaged")
	}
	return fmt.Errorf("it is cut short or damaged: %w", cause)
}
