package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/schema"
)

// setKey sets the key from the options.
func (r *reader) setKey(s *schema.Schema, options Options) {
	if len(options.Key) > 0 {
		s.KeyFieldNames = options.Key
	}
	if options.KeyFile == nil {
		return
	}
	key, keyReader := readSource(r.nesting, options.KeyFile, Options{Opaque: options.Opaque, Include: options.Include})
	keyReader.findings.Sort()
	if key != nil && len(key.KeyFieldNames) > 0 && keyReader.findings.Allowed() {
		keyReader.findings = key.Validate() // a key that names no field must not become a shorter one
		keepKeyFields(key)
		keyReader.isKey = true
	}
	switch {
	case !keyReader.findings.Allowed():
		r.reportAtPath(unsupported, keyPath, "the key file cannot be read: "+keyReader.findings[0].String(), "")
	case keyReader.isValue || isFlattened(key.Fields) || !keyReader.isKey && hasEveryColumn(key, s):
		r.reportAtPath(unsupported, keyPath, "the key file has a value, not a key message, so every column would become the key",
			"give the schema of the message's key, or name the key's fields with --key")
	}
	if !r.findings.Allowed() {
		return
	}
	s.KeyFieldNames = nil
	if len(key.Fields) == 0 {
		r.reportAtPath(unsupported, keyPath, "the key file has no fields", "")
	}
	for _, c := range compat.Diff(key, s) {
		if before, after, differ := c.Types(); differ {
			r.reportAtPath(loss, c.Path, fmt.Sprintf("the key file has %s and the row %s, which is kept", before, after), "check that the two files belong together")
		}
	}
	for _, field := range key.Fields {
		s.KeyFieldNames = append(s.KeyFieldNames, field.Name)
	}
}

// keepKeyFields leaves a schema only the fields of its key, in the key's order.
func keepKeyFields(s *schema.Schema) {
	byName := make(map[string]schema.Field, len(s.Fields))
	for _, field := range s.Fields {
		byName[field.Name] = field
	}
	s.Fields = nil
	for _, name := range s.KeyFieldNames {
		if field, ok := byName[name]; ok {
			s.Fields = append(s.Fields, field)
		}
	}
}

// hasEveryColumn reports whether a key file has all the columns of a row that has several.
func hasEveryColumn(key, row *schema.Schema) bool {
	inKey := make(map[string]bool, len(key.Fields))
	for _, field := range key.Fields {
		inKey[field.Name] = true
	}
	return len(row.Fields) > 1 && !slices.ContainsFunc(row.Fields, func(f schema.Field) bool { return !inKey[f.Name] })
}

// setCDC sets CDC from the options and the source. It reports a finding if the source has CDC or is a
// change log but the result would have no CDC, unless NoCDC asked for that.
func (r *reader) setCDC(s *schema.Schema, options Options) {
	const flags = "give --deletion-field and --ordering-field"
	cdc := *cmp.Or(r.cdc, &schema.CDC{})
	cdc.DeletionFieldName = cmp.Or(options.DeletionField, cdc.DeletionFieldName)
	cdc.OrderingFieldName = cmp.Or(options.OrderingField, cdc.OrderingFieldName)
	switch {
	case options.NoCDC:
	case r.cdc == nil && cdc == schema.CDC{}:
		if r.changeLog {
			r.reportAtPath(loss, cdcPath, "the source is a change log, but the result has no CDC, so every change will be a row of its own", flags+", or --no-cdc")
		}
	case cdc.DeletionFieldName == "":
		r.reportAtPath(unsupported, cdcPath, "CDC needs a deletion field, and none is named", "give --deletion-field, or --no-cdc to leave CDC behind")
	case cdc.OrderingFieldName == "":
		r.reportAtPath(unsupported, cdcPath, "CDC needs exactly one ordering field", "give --ordering-field, or --no-cdc to leave CDC behind")
	default:
		s.CDC = &cdc
		if r.changeLog {
			r.fitDebezium(s)
		}
	}
}
