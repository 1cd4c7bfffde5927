// Package changelog reads a topic as the changes to a table, and then gives each key with what its records add up to.
// It uses all cores, and spills to disk.
package changelog

import (
	"context"
	"maps"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
	"github.com/streamschema/registry/schema"
)

// Options say how to read a topic.
type Options struct {
	Catalog *codec.Catalog
	// CDC names the deletion and ordering fields. For an empty name, the usual ones of Debezium's are looked for.
	CDC schema.CDC
	// Placeholder is the text that the connector sends for a value which it lacks.
	Placeholder string
	// KeepsRecords is set if each change is to have its value and headers.
	KeepsRecords bool
	// Misfit, unless nil, returns a check of a form's live rows. That says why a row is unfit, or returns "".
	Misfit func(context.Context, *codec.Form) (func(codec.Row) string, error)
	// Progress, unless nil, is told of offsets that have been read. It is called from many goroutines.
	Progress func(offsets int64)
}

// A Flaw is something that is wrong with a record by itself.
type Flaw struct {
	Kind FlawKind
	// Detail names a column or a schema, or says why. It has none of a row's values.
	Detail string
}

// A FlawKind is a kind of [Flaw].
type FlawKind uint8

// The kinds of flaws. Only a record with no key is left out of its log.
const (
	NoKey FlawKind = iota
	UnknownSchema
	Malformed
	// Undecoded is for a value in a format that is not read.
	Undecoded
	KeyDiffers
	Misfit
)

// A Log is a topic's records, grouped by their keys.
type Log struct {
	// Records counts all that were read, and Decoded those whose values were.
	Records, Decoded int64
	Flaws            Tallies[Flaw]
	// NewestKey is that of the latest record. Its bytes are nil if there is none.
	NewestKey Specimen
	// KeyForms has each that a key has had.
	KeyForms map[*codec.Form]bool
	// Forms are those that changes and parts refer to.
	Forms []*codec.Form
	store *spill.Store
}

// Read reads a topic. The log must be closed.
func Read(ctx context.Context, cluster *topic.Cluster, t *topic.Topic, options Options) (*Log, error) {
	const keysInCache = 24_000
	buckets := int(min(t.Offsets()/keysInCache+1, spill.MostBuckets))
	if options.KeepsRecords { // whose size is not known. It also puts a key in the same bucket of any two such logs
		buckets = spill.MostBuckets
	}
	log := &Log{Flaws: Tallies[Flaw]{}, KeyForms: map[*codec.Form]bool{}, store: spill.New(buckets)}
	var readers []*reader
	var reads []topic.Reader
	for range topic.Readers() {
		r := newReader(options, log.store.Writer())
		readers, reads = append(readers, r), append(reads, r.readAll)
	}
	if err := cluster.Read(ctx, t, reads); err != nil {
		log.Close()
		return nil, err
	}
	for _, r := range readers {
		r.out.Close()
		log.Records += r.records
		log.Decoded += r.decoded
		log.Flaws.Merge(r.flaws)
		log.NewestKey.Merge(r.newestKey)
		maps.Copy(log.KeyForms, r.keyForms)
	}
	log.Forms = options.Catalog.Forms()
	return log, nil
}

// Close frees the disk.
func (l *Log) Close() { l.store.Close() }

// Buckets returns how many the keys are in.
func (l *Log) Buckets() int { return l.store.Buckets() }

// Changes calls visit for each change in a bucket, in no fixed order. Its arguments are valid only during the call.
func (l *Log) Changes(bucket int, visit func(ID, *Change)) error {
	var e entry
	return l.store.Scan(bucket, func(id, fields []byte) {
		e.read(fields)
		visit(id, &e.Change)
	})
}

// A Visitor takes the keys of one bucket, which are valid only during the call.
type Visitor func(bucket int, keys []Key) error

// Resolve gives each bucket's keys to a visitor. Each core gets one of its own, and they are made one after another.
func (l *Log) Resolve(ctx context.Context, newVisitor func() Visitor) error {
	return l.store.Each(ctx, func() func(int) error {
		r, visit := newResolver(l.store), newVisitor()
		return func(bucket int) error {
			if err := r.resolve(bucket); err != nil {
				return err
			}
			return visit(bucket, r.keys)
		}
	})
}
