package verify

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// If a topic is only behind, then each row that differs is yet to get the record that made it what it was when
// the table was read. So the difference ends with any later record that agrees, however often the row has changed since.

const pollInterval = 100 * time.Millisecond

// settle reads on for as long as differences keep ending, or the connector is seen to catch up. If those that
// are left may still be lag, it says why.
func (c *comparison) settle(ctx context.Context) (doubt string, err error) {
	bar := c.Progress("waiting for rows to catch up", c.differences.Len())
	defer bar.Clear()
	read, sent := c.topic, int64(0)
	for deadline := time.Now().Add(c.Settle); c.differences.Len() > 0; {
		isLastTry := time.Now().After(deadline)
		sending, err := c.Source.Sending(ctx)
		if err != nil {
			return "", err
		}
		now, err := c.Cluster.Describe(ctx, c.topic.Name)
		if err != nil {
			return "", err
		}
		before := c.differences.Len()
		if err := c.readOn(ctx, now.Since(read)); err != nil {
			return "", err
		}
		bar.Add(before - c.differences.Len())

		// A connector that has only just been sent the table's moment has yet to write it to the topic.
		isCatchingUp := sending.IsKnown && sent < c.position && sending.Position > sent
		read, sent, c.idleSlots = now, max(sent, sending.Position), sending.Idle
		switch {
		case c.differences.Len() < before || isCatchingUp:
			deadline = time.Now().Add(c.Settle)
		case !isLastTry:
		case now.HeldBack(now) > 0:
			return "an open transaction holds records back", nil
		case sending.IsStandby:
			return "the database is a standby, which may be behind the topic", nil
		case sending.IsBehind(c.position):
			return "the connector is stopped or behind", nil
		default:
			return "", nil
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(min(pollInterval, c.Settle)):
		}
	}
	return "", nil
}

// readOn drops the differences that some later records end.
func (c *comparison) readOn(ctx context.Context, later *topic.Topic) error {
	if later.Offsets() == 0 {
		return nil
	}
	log, err := changelog.Read(ctx, c.Cluster, later, c.logOptions())
	if err != nil {
		return err
	}
	defer log.Close()

	earlier := c.differences
	defer earlier.Close()
	c.differences = spill.New(earlier.Buckets())
	out := c.differences.Writer()
	defer out.Close()
	for bucket := range earlier.Buckets() {
		if err := c.settleBucket(bucket, earlier, log, out); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) settleBucket(bucket int, earlier *spill.Store, log *changelog.Log, out *spill.Writer) (failure error) {
	// Where two of the table's rows have one key, no record can mend that, so it is carried over as it is.
	open := map[string]*difference{}
	err := earlier.Scan(bucket, func(id, fields []byte) {
		if d := decodeDifference(bytes.Clone(fields)); d.kind != repeated && open[string(id)] == nil {
			open[string(id)] = &d
		} else if failure == nil {
			failure = out.Add(id, fields)
		}
	})
	if err != nil {
		return err
	}
	err = log.Changes(bucket, func(id changelog.ID, change *changelog.Change) {
		d := open[string(id)]
		if d == nil || failure != nil {
			return
		}
		agrees := (change.Effect == changelog.Upsert) == (d.row != nil)
		if agrees && d.row != nil {
			var found *mismatch
			found, failure = c.judges[0].compare(log.Forms[change.Form], change, d.row)
			agrees = found == nil
		}
		if d.hasMoved = true; agrees {
			delete(open, string(id))
		}
	})
	for id, d := range open {
		if err == nil {
			err = out.Add([]byte(id), d.encode())
		}
	}
	return errors.Join(err, failure)
}
