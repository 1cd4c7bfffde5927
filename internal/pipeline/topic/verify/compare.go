package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A comparison sets a topic beside its table. The table is read after the topic, so a healthy topic is at most behind it.
type comparison struct {
	*look
	*pairing
	// position is where Postgres's log was when the table was read.
	position int64
	// idleSlots are those that nothing was reading at the end.
	idleSlots []string
	// differences has those that have not been seen to end.
	differences *spill.Store
	// judges are all that have been used.
	judges   []*judge
	caughtUp int64
}

func (l *look) compare(ctx context.Context, s *survey) error {
	if err := l.compareOrFail(ctx, s); err != nil {
		return fmt.Errorf("the topic was not compared with its table: %w", err)
	}
	return nil
}

func (l *look) compareOrFail(ctx context.Context, s *survey) (err error) {
	c := &comparison{look: l, differences: spill.New(l.log.Buckets())}
	defer func() { c.differences.Close() }()
	if c.pairing, err = l.pair(ctx, s); err != nil {
		return err
	}
	rows := spill.New(l.log.Buckets())
	defer rows.Close()
	if err := c.readTable(ctx, rows); err != nil {
		return err
	}
	if err := c.findDifferences(ctx, rows); err != nil {
		return err
	}
	if c.keyForm.Format == codec.Opaque && rows.Len() > 0 && !slices.ContainsFunc(c.judges, func(j *judge) bool { return j.hasMatchedKey }) {
		return errors.New("its keys are plain bytes, and none is the text of a row's key")
	}
	atFirst := c.differences.Len()
	doubt, err := c.settle(ctx)
	if err != nil {
		return err
	}
	c.caughtUp = atFirst - c.differences.Len()
	return c.reportDifferences(rows.Len(), doubt)
}

func (c *comparison) readTable(ctx context.Context, rows *spill.Store) (err error) {
	bar := c.Progress("reading "+c.table.Name, 0)
	defer bar.Clear()
	out := rows.Writer()
	defer out.Close()
	var id changelog.ID
	row := []byte{} // which is not nil even with no columns
	c.position, err = c.Source.Scan(ctx, c.table, c.selection(), func(printed [][]byte) error {
		bar.Add(1)
		values := printed[len(c.keys):]
		if c.deletion >= 0 && string(values[c.deletion]) == "t" { // the stream takes such a row for deleted
			return nil
		}
		id, row = c.appendID(id[:0], printed), row[:0]
		for _, value := range values {
			row = spill.AppendBytes(row, value)
		}
		return out.Add(id, row)
	})
	return err
}

func (c *comparison) newJudge() *judge {
	j := newJudge(c.pairing, c.catalog)
	c.judges = append(c.judges, j)
	return j
}

func (c *comparison) findDifferences(ctx context.Context, rows *spill.Store) error {
	bar := c.Progress("comparing", c.report.Keys)
	defer bar.Clear()
	var writers []*spill.Writer
	err := c.log.Resolve(ctx, func() changelog.Visitor {
		j, out := c.newJudge(), c.differences.Writer()
		writers = append(writers, out)
		return func(bucket int, keys []changelog.Key) error {
			defer bar.Add(int64(len(keys)))
			return c.compareBucket(j, rows, bucket, keys, out)
		}
	})
	for _, out := range writers {
		out.Close()
	}
	return err
}

// compareBucket holds the topic's keys in memory, and goes through the table's rows.
func (c *comparison) compareBucket(j *judge, rows *spill.Store, bucket int, keys []changelog.Key, out *spill.Writer) (failure error) {
	indexes := make(map[string]int, len(keys))
	for i := range keys {
		indexes[string(keys[i].ID)] = i
	}
	hasRow := make([]bool, len(keys))
	err := rows.Scan(bucket, func(id, row []byte) {
		if failure != nil {
			return
		}
		d := &difference{kind: missing, last: changelog.Position{Offset: -1}, keyForm: c.keyForm.Index}
		if i, isKnown := indexes[string(id)]; isKnown {
			d, failure = c.compareKey(j, &keys[i], row, hasRow[i])
			hasRow[i], j.hasMatchedKey = true, true
		}
		if d != nil {
			d.row = row
			failure = out.Add(id, d.encode())
		}
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		if winner, _ := keys[i].Winner(); winner.IsLive() && !hasRow[i] {
			d := difference{kind: extra, last: winner.End, keyForm: winner.Form}
			err = out.Add(keys[i].ID, d.encode())
		}
	}
	return errors.Join(err, failure)
}

// compareKey returns how a key's last record differs from the table's row, or nil if they agree.
func (c *comparison) compareKey(j *judge, key *changelog.Key, row []byte, hasOtherRow bool) (*difference, error) {
	winner, _ := key.Winner()
	switch {
	case hasOtherRow:
		return &difference{kind: repeated, last: winner.End, keyForm: winner.Form}, nil
	case !winner.IsLive():
		return &difference{kind: missing, last: winner.End, keyForm: winner.Form}, nil
	}
	found, err := j.compare(c.log.Forms[winner.Last.Form], &winner.Last, row)
	if found == nil {
		return nil, err
	}
	return &difference{kind: different, mismatch: *found, last: winner.End, keyForm: winner.Form}, nil
}
