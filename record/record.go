// Package record applies a schema to records. It says which records are valid, what
// their key bytes and partition are, how another version reads them, and which table a CDC log
// resolves to. A record is a JSON object; docs/records.md gives each type's values.
package record

import (
	"errors"
	"fmt"
	"sync"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// MaxBytes is the size of the largest record.
const MaxBytes = 1 << 20

// InvalidError is the error for a record that its schema does not allow.
type InvalidError struct {
	// Findings are the record's faults.
	Findings schema.Findings
}

func (e *InvalidError) Error() string {
	if len(e.Findings) == 0 {
		return "invalid record"
	}
	return fmt.Sprintf("invalid record, with %s: %s", text.Count(len(e.Findings), "fault"), e.Findings[0])
}

// Validator checks records against one schema. It is safe for concurrent use.
type Validator struct {
	root *node
	// kept lists the fields whose values a walk saves: the key fields in key order, and then the
	// deletion and ordering fields. keys counts the key fields.
	kept []*node
	keys int
	// deletion and ordering are nil without CDC.
	deletion, ordering *node
	hasTimestamp       bool
	walkers            sync.Pool
}

// NewValidator compiles a schema. If that is invalid, the error is a [*schema.InvalidError].
func NewValidator(s *schema.Schema) (*Validator, error) {
	if s == nil {
		return nil, errors.New("the schema is nil")
	}
	if findings := s.Validate(); !findings.Allowed() {
		return nil, &schema.InvalidError{Findings: findings}
	}
	v := &Validator{root: compile(schema.FieldSchema{Type: schema.Struct{Fields: s.Fields}}), keys: len(s.KeyFieldNames)}
	for _, name := range s.KeyFieldNames {
		v.keep(name).inKey = true
	}
	if s.CDC != nil {
		v.deletion = v.keep(s.CDC.DeletionFieldName)
		v.ordering = v.keep(s.CDC.OrderingFieldName)
		for _, field := range v.root.fields {
			field.optionalInDelete = field.slot == 0
		}
	}
	v.hasTimestamp = v.root.holdsTimestamp()
	fields := v.root.numberFields(0)
	v.walkers.New = func() any {
		return &walker{values: make([]token, len(v.kept)+1), seenIn: make([]uint64, fields)}
	}
	return v, nil
}

func (v *Validator) keep(name string) *node {
	n := v.root.fields[v.root.byName[name]]
	v.kept = append(v.kept, n)
	if n.slot == 0 {
		n.slot = len(v.kept)
	}
	return n
}

// Validate returns a record's faults, up to 100, or nil if it is valid. A fault's path is by name,
// with places in lists and maps: lines[2].sku, attrs{"colour"}.
func (v *Validator) Validate(record []byte) schema.Findings {
	return v.walk(record, func(*walker) {})
}

// Key returns a valid record's key: the Avro binary encoding of its key fields, in key order. It
// is nil if the schema has no key. An error is an [*InvalidError].
func (v *Validator) Key(record []byte) (key []byte, err error) {
	if findings := v.walk(record, func(w *walker) { key = v.appendKey(nil, w) }); findings != nil {
		return nil, &InvalidError{findings}
	}
	return key, nil
}

// walk checks a record. If it is valid, walk calls fn with a walker that holds the values of the key
// and CDC fields. The walker is reused once fn returns.
func (v *Validator) walk(record []byte, fn func(*walker)) schema.Findings {
	w, _ := v.walkers.Get().(*walker)
	defer v.walkers.Put(w)
	findings := w.record(v.root, record, options{})
	if findings == nil {
		fn(w)
	}
	return findings
}

// walkChange is walk for a record of a CDC log, where a delete needs only its key and CDC fields.
func (v *Validator) walkChange(record []byte, fn func(*walker)) schema.Findings {
	w, _ := v.walkers.Get().(*walker)
	defer v.walkers.Put(w)
	// The deletion field may come last, so the record is taken for a delete until it has been read.
	findings := w.record(v.root, record, options{asDelete: true})
	if w.partial && !v.isDelete(w) {
		findings = w.record(v.root, record, options{})
	}
	if findings == nil {
		fn(w)
	}
	return findings
}

// isDelete reports whether the record that w has just read is a delete.
func (v *Validator) isDelete(w *walker) bool {
	return v.deletion != nil && w.values[v.deletion.slot].kind == 't'
}
