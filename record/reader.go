package record

import (
	"fmt"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Reader reads records that were written under one schema as records of another. It is safe for
// concurrent use.
type Reader struct {
	from, to *Validator
	// whole gives all the reader's fields, and essential only its key and CDC fields.
	whole, essential *plan
}

// UnreadableError is the error for a record that is valid under the writer's schema, but has a value
// that the reader's cannot take, or lacks one that it needs.
type UnreadableError struct {
	// Findings are the faults under the reader's schema.
	Findings schema.Findings
	// Record is the record that has those faults: the fields are the reader's, and the values are not
	// all valid. It is cut short if it is too large.
	Record []byte
}

func (e *UnreadableError) Error() string {
	if len(e.Findings) == 0 {
		return "the reader's schema cannot take the record"
	}
	return fmt.Sprintf("the reader's schema cannot take the record, with %s: %s", text.Count(len(e.Findings), "fault"), e.Findings[0])
}

// Unwrap returns the findings as an [*InvalidError], for callers that treat all bad records alike.
func (e *UnreadableError) Unwrap() error { return &InvalidError{e.Findings} }

// NewReader compiles a reader. If a schema is invalid, the error is a [*schema.InvalidError]. The two
// need not be compatible: [Reader.Read] judges each record by its own values.
func NewReader(writer, reader *schema.Schema) (*Reader, error) {
	from, err := NewValidator(writer)
	if err != nil {
		return nil, fmt.Errorf("the writer's schema: %w", err)
	}
	to, err := NewValidator(reader)
	if err != nil {
		return nil, fmt.Errorf("the reader's schema: %w", err)
	}
	whole := planner{to}.plan(from.root, to.root, schema.Struct{Fields: reader.Fields})
	return &Reader{from: from, to: to, whole: whole, essential: whole.forDelete()}, nil
}

// Read returns a record of the writer's schema as a valid record of the reader's, with its members in
// the reader's order. At any depth:
//
//   - A field that the reader lacks is dropped.
//   - A field that the writer lacks is read from one that the reader's "streamschema.renamedFrom" names.
//   - Failing that, a required field gets its "streamschema.default", if that is a value of its type.
//   - A value keeps its spelling, so no number is rounded. If its type has changed, it must be a value of
//     the new one.
//
// The error is an [*InvalidError] if the writer's schema does not allow the record, and an
// [*UnreadableError] if the reader's cannot take it.
func (r *Reader) Read(record []byte) ([]byte, error) {
	if findings := r.from.Validate(record); findings != nil {
		return nil, &InvalidError{findings}
	}
	return r.readValid(record)
}

// ReadChange is [Reader.Read] for a record that goes to [Table.Apply]. A delete needs only its key,
// ordering and deletion fields, and is cut down to them if the reader cannot have it whole.
func (r *Reader) ReadChange(record []byte) ([]byte, error) {
	isDelete := false
	if findings := r.from.walkChange(record, func(w *walker) { isDelete = r.from.isDelete(w) }); findings != nil {
		return nil, &InvalidError{findings}
	}
	read, err := r.readValid(record)
	if err == nil || !isDelete {
		return read, err
	}
	essential := r.essential.rewrite(record)
	if r.to.walkChange(essential, func(*walker) {}) != nil {
		return nil, err
	}
	return essential, nil
}

// readValid reads a record that has been checked under the writer's schema.
func (r *Reader) readValid(record []byte) ([]byte, error) {
	read := r.whole.rewrite(record)
	if findings := r.to.Validate(read); findings != nil {
		return nil, &UnreadableError{Findings: findings, Record: read}
	}
	return read, nil
}
