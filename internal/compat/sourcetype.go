package compat

import (
	"bytes"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
)

// sourceTypes returns a field's encoding in the system that it was converted from, before and after a
// change that alters or drops it. Adding one says more about the same type, and so is no such change.
func (c Change) sourceTypes() (before, after string, changed bool) {
	const longest = 200
	if c.Kind != MetadataChanged {
		return "", "", false
	}
	was, is := fieldmeta.Get(c.before.Metadata, fieldmeta.SourceType), fieldmeta.Get(c.after.Metadata, fieldmeta.SourceType)
	if was == nil || bytes.Equal(was, is) {
		return "", "", false
	}
	return "source type " + text.Shorten(string(was), longest), text.Shorten(describeValue(is), longest), true
}

// Types returns the two types of a change of type, which may be one that only the source has.
func (c Change) Types() (before, after string, changed bool) {
	if c.Kind == TypeChanged {
		return c.Before, c.After, true
	}
	return c.sourceTypes()
}
