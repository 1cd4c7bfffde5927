package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// maxReferences bounds the schemas that one may use, at any depth.
const maxReferences = 200

// UnreadableError says why a schema cannot be that of a stream's records.
type UnreadableError struct{ why string }

func (e *UnreadableError) Error() string { return e.why }

func unreadable(format string, args ...any) error {
	return &UnreadableError{fmt.Sprintf(format, args...)}
}

// Value converts a value's schema. If the schema is at fault, the error is an [*UnreadableError].
func (c Caller) Value(ctx context.Context, s Schema) (*convert.Value, error) {
	references, err := c.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	value, findings := convert.ImportValue([]byte(s.Text), references)
	if value == nil {
		fault := findings[0]
		fault.Hint = "" // which speaks of the files and flags of registry convert
		return nil, unreadable("%s", fault)
	}
	return value, nil
}

// NoteEarlier calls [convert.Value.NoteEarlier] with an earlier schema, unless that is unreadable.
func (c Caller) NoteEarlier(ctx context.Context, value *convert.Value, earlier Schema) error {
	before, err := c.Value(ctx, earlier)
	if _, ok := errors.AsType[*UnreadableError](err); ok {
		return nil
	}
	if err == nil {
		value.NoteEarlier(before)
	}
	return err
}

// Key converts a key's schema. It returns nil unless that is an Avro record with fields.
func (c Caller) Key(ctx context.Context, s Schema) (*convert.Key, error) {
	references, err := c.resolve(ctx, s)
	if _, ok := errors.AsType[*UnreadableError](err); ok {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return convert.ImportKey([]byte(s.Text), references), nil
}

// AnyKey is a key's schema in any format.
type AnyKey struct {
	// Record is nil unless it is an Avro record with fields.
	Record *convert.Key
	// Digest is the same for two records that write the same bytes with the same meaning. Any others must be identical.
	Digest string
}

// AnyKey reads a key's schema as far as that is possible.
func (c Caller) AnyKey(ctx context.Context, s Schema) (AnyKey, error) {
	record, err := c.Key(ctx, s)
	if record != nil {
		return AnyKey{record, record.Digest()}, nil
	}
	format := strings.ToUpper(cmp.Or(s.Type, "AVRO"))
	return AnyKey{Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", format, s.Text, append([]Reference{}, s.References...))))}, err
}

// resolve fetches the schemas that one refers to, and those that they refer to.
func (c Caller) resolve(ctx context.Context, s Schema) ([]convert.Included, error) {
	if !s.IsAvro() {
		return nil, unreadable("it is %s, and not Avro", text.Quote(s.Type))
	}
	var included []convert.Included
	seen, size := map[Reference]bool{}, 0
	for waiting := s.References; len(waiting) > 0; waiting = waiting[1:] {
		next := Reference{Subject: waiting[0].Subject, Version: waiting[0].Version}
		if seen[next] {
			continue
		}
		seen[next] = true
		name := fmt.Sprintf("version %d of %s", next.Version, text.Quote(next.Subject))
		found, err := c.Version(ctx, next.Subject, next.Version)
		if err != nil {
			return nil, err
		}
		if found == nil {
			return nil, unreadable("it refers to %s, which is missing", name)
		}
		size += len(found.Text)
		if len(seen) > maxReferences || size > document.MaxBytes {
			return nil, unreadable("it refers to more than %d schemas, or %d MiB of them", maxReferences, document.MaxBytes>>20)
		}
		included = append(included, convert.Included{Name: name, Text: []byte(found.Text)})
		waiting = append(slices.Clip(waiting), found.References...)
	}
	return included, nil
}

// Lookup returns the schema that has an id, which is a number or a GUID, with the Avro that it refers to. It is nil if there is none.
func (c Caller) Lookup(ctx context.Context, id string) (s *Schema, references []string, err error) {
	path := "/schemas/ids/"
	if strings.Contains(id, "-") {
		path = "/schemas/guids/"
	}
	if s, err = ask[Schema](ctx, c, http.MethodGet, path+id, "", nil); s == nil || !s.IsAvro() {
		return s, nil, err
	}
	included, err := c.resolve(ctx, *s)
	for _, reference := range included {
		references = append(references, string(reference.Text))
	}
	return s, references, err
}
