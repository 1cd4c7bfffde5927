package proxy

import (
	"context"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/schema"
)

// startStream creates the stream for a topic that has none, as a value is registered. The value is nil unless
// it is an Avro record. latest is the upstream's, or nil.
func (c *call) startStream(ctx context.Context, value *convert.Value, latest *upstream.Version) (result, error) {
	keys, err := c.keyHistory(ctx)
	switch {
	case err != nil:
		return result{}, err
	case value == nil && len(keys) == 0:
		return c.ungatedValue(), nil
	case latest != nil || len(keys) == 0:
		return result{outcome: unfinished}, c.gate.create(ctx, firstSchema(value, keys))
	}
	// The topic is unused, so each of its producers has got the first key's id.
	first := keys[len(keys)-1]
	if err := c.gate.create(ctx, firstSchema(value, []knownKey{first})); err != nil {
		return result{}, err
	}
	if c.stream, err = c.gate.find(ctx); c.stream == nil {
		return result{outcome: unfinished}, err
	}
	return result{outcome: unfinished}, c.gate.recordKey(ctx, c.stream, first.version.ID)
}

// adopt creates the stream for a topic that the upstream knows, so that its key's id can be recorded. Nothing
// of the caller's goes into it.
func (c *call) adopt(ctx context.Context, latest *upstream.Version, keys []knownKey) error {
	value, err := c.readIfPossible(ctx, latest)
	if err == nil {
		err = c.gate.create(ctx, firstSchema(value, keys))
	}
	c.isNewToProxies = err == nil && value != nil
	return err
}

// firstSchema returns a new stream's, with the newest key that is made of the value's fields.
func firstSchema(value *convert.Value, keys []knownKey) *schema.Schema {
	if value == nil {
		return opaqueSchema()
	}
	for _, key := range keys {
		if keyed := value.Start(key.Record); len(keyed.KeyFieldNames) > 0 {
			return keyed
		}
	}
	return value.Start(nil)
}

// opaqueSchema is that of a topic whose values are no Avro records. Its stream is there to hold its key's id.
func opaqueSchema() *schema.Schema {
	metadata, _ := fieldmeta.With(schema.Metadata{}, fieldmeta.SourceType, []byte(`"opaque(value)"`)) // which always fits
	return &schema.Schema{Fields: []schema.Field{{Name: "value", FieldSchema: schema.FieldSchema{Type: schema.Binary, Metadata: metadata}}}}
}
