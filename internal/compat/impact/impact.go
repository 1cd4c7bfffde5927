// Package impact measures what a change of schema would do to a sample of records.
package impact

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

const (
	maxExamples = 3
	maxDetail   = 200 // characters
)

// Report counts the harm done to records that are valid under the old schema.
type Report struct {
	Records int `json:"records"`
	// Invalid records cannot be read under the new schema.
	Invalid Tally `json:"invalid"`
	// Keyless records have no key that the new schema can take, so their partition is unknown.
	Keyless Tally `json:"keyless"`
	// Moved records would be sent to another partition, or gain or lose a fixed one.
	MovedBare   Tally `json:"movedBare"`
	MovedFramed Tally `json:"movedFramed"`
	// The rest compare the rows that the records resolve to. Without CDC, each record is a row.
	RowsBefore int   `json:"rowsBefore"`
	RowsAfter  int   `json:"rowsAfter"`
	Appear     Tally `json:"appear"`
	Vanish     Tally `json:"vanish"`
	Change     Tally `json:"change"`
}

// Tally is a count with its first few cases.
type Tally struct {
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is one record, and what happens to it.
type Example struct {
	Line   int    `json:"line"`
	Detail string `json:"detail"`
}

func (t *Tally) add(line int, format string, args ...any) {
	t.Count++
	if len(t.Examples) == maxExamples {
		return
	}
	detail := []rune(fmt.Sprintf(format, args...))
	if len(detail) > maxDetail {
		detail = append(detail[:maxDetail-1], '…')
	}
	t.Examples = append(t.Examples, Example{line, string(detail)})
}

// Side is one of the two schemas, with the id that its keys are framed with.
type Side struct {
	Schema      *schema.Schema
	KeySchemaID int32
}

// Topic says where records are sent.
type Topic struct {
	Partitions int32
	// Partitioner is the producers' one, such as [record.Partition].
	Partitioner func(key []byte, partitions int32) int32
}

func (t Topic) partitionOf(key []byte) int32 { return t.Partitioner(key, t.Partitions) }

// Study takes records one by one. It keeps them all, so it is meant for a sample.
type Study struct {
	before, after side
	topic         Topic
	reader        *record.Reader
	samples       []sample
	report        Report
}

type sample struct {
	line        int
	record, key []byte
}

type side struct {
	Side
	keys keyEncoder
	// valid lists the indexes of the valid samples. With CDC, they are applied to the table.
	valid []int
	table *record.Table
}

func newSide(s Side) (d side, err error) {
	d.Side = s
	d.keys, err = newKeyEncoder(s.Schema)
	if err == nil && s.Schema.CDC != nil {
		d.table, err = record.NewTable(s.Schema)
	}
	return d, err
}

// apply takes a sample that is valid on this side.
func (d *side) apply(index int, rec []byte) {
	d.valid = append(d.valid, index)
	if d.table != nil {
		_ = d.table.Apply(rec) // it is valid
	}
}

// rows returns the indexes of the samples that are rows, in order.
func (d *side) rows() []int {
	if d.table == nil {
		return d.valid
	}
	var indexes []int
	for _, row := range d.table.Rows() {
		indexes = append(indexes, d.valid[row.Index])
	}
	return indexes
}

// New starts a study of a change.
func New(before, after Side, topic Topic) (s *Study, err error) {
	s = &Study{topic: topic}
	if s.reader, err = record.NewReader(before.Schema, after.Schema); err != nil {
		return nil, err
	}
	if s.before, err = newSide(before); err != nil {
		return nil, err
	}
	if s.after, err = newSide(after); err != nil {
		return nil, err
	}
	return s, nil
}

// Add takes the next record. One that is invalid under the old schema is left out, and gets a
// [*record.InvalidError]. A delete may lack what it may in a [record.Table].
func (s *Study) Add(line int, rec []byte) error {
	read, err := s.read(rec)
	unreadable, isUnreadable := errors.AsType[*record.UnreadableError](err)
	if err != nil && !isUnreadable {
		return err
	}
	oldKey, err := s.before.keys.key(rec)
	if err != nil {
		return err
	}
	index := len(s.samples)
	s.samples = append(s.samples, sample{line, bytes.Clone(rec), oldKey})
	s.before.apply(index, rec)
	if isUnreadable {
		read = unreadable.Record
		s.report.Invalid.add(line, "%s: %s", unreadable.Findings[0].Path, unreadable.Findings[0].Message)
	} else {
		s.after.apply(index, read)
	}
	if newKey, err := s.after.keys.key(read); err != nil {
		s.report.Keyless.add(line, "%s", rec)
	} else {
		s.countMove(&s.report.MovedBare, line, oldKey, newKey)
		s.countMove(&s.report.MovedFramed, line, s.before.frame(oldKey), s.after.frame(newKey))
	}
	return nil
}

// read returns a record as the new schema has it. A delete that was whole must stay whole, or it has
// stopped being valid.
func (s *Study) read(rec []byte) ([]byte, error) {
	read, err := s.reader.Read(rec)
	if _, wasValid := errors.AsType[*record.UnreadableError](err); err == nil || wasValid {
		return read, err
	}
	return s.reader.ReadChange(rec)
}

func (d *side) frame(key []byte) []byte {
	if key == nil {
		return nil
	}
	return record.Frame(d.KeySchemaID, key)
}

func (s *Study) countMove(moved *Tally, line int, oldKey, newKey []byte) {
	name := func(partition int32) string {
		if partition < 0 {
			return "any partition"
		}
		return fmt.Sprint("partition ", partition)
	}
	if from, to := s.topic.partitionOf(oldKey), s.topic.partitionOf(newKey); from != to {
		moved.add(line, "%s → %s", name(from), name(to))
	}
}

// Report returns the result so far. A row has changed if another record with its old key has taken
// its place.
func (s *Study) Report() Report {
	report := s.report
	before := s.before.rows()
	after := s.after.rows()
	report.Records = len(s.samples)
	report.RowsBefore = len(before)
	report.RowsAfter = len(after)
	without := func(these, those []int) []int {
		return slices.DeleteFunc(slices.Clone(these), func(i int) bool {
			_, shared := slices.BinarySearch(those, i)
			return shared
		})
	}
	gained := without(after, before)
	gainedByKey := map[string]int{}
	isReplacement := map[int]bool{}
	for _, i := range gained {
		if key := s.samples[i].key; key != nil {
			gainedByKey[string(key)] = i
		}
	}
	for _, i := range without(before, after) {
		lost := s.samples[i]
		j, replaced := gainedByKey[string(lost.key)]
		if !replaced {
			report.Vanish.add(lost.line, "%s", lost.record)
			continue
		}
		delete(gainedByKey, string(lost.key))
		isReplacement[j] = true
		if !bytes.Equal(lost.record, s.samples[j].record) {
			report.Change.add(lost.line, "gives way to line %d: %s", s.samples[j].line, s.samples[j].record)
		}
	}
	for _, i := range gained {
		if !isReplacement[i] {
			report.Appear.add(s.samples[i].line, "%s", s.samples[i].record)
		}
	}
	return report
}
