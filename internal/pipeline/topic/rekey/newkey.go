package rekey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/schema"
)

// The copy's keys must have just the bytes that producers will write. That is so if a producer has written such a key
// already. Otherwise only the proxy can make it so, by giving a producer's own spelling the id of the one made here.

// errUnderivable is for a key whose bytes cannot be known.
var errUnderivable = errors.New("the new key cannot be derived")

// chooseKey returns the form of the new topic's keys.
func (r *run) chooseKey(ctx context.Context, log *changelog.Log) (*codec.Form, error) {
	newest := log.Forms[log.NewestKey.Form]
	switch isNew, err := r.isNewKey(ctx, newest); {
	case len(log.KeyForms) == 1 && r.respellsKey():
		return nil, fmt.Errorf("%w: no record has its new spelling yet", errUnderivable)
	case err != nil || isNew:
		return newest, err
	case r.reset.proposal == nil:
		return nil, RefusedError{fmt.Errorf("the latest record's key, %s, is not the stream's; first propose the schema that has it", newest.Describe())}
	case newest.Format != codec.Avro || !newest.IsFramed || r.place.KeyID == 0 && !r.reset.hasStoppedProducer:
		return nil, fmt.Errorf("%w: no record has it yet, and no proxy would give a producer's spelling of it the copy's id", errUnderivable)
	}
	// Debezium's log may still have records with the old key, which the new topic would refuse.
	if !r.reset.hasStoppedProducer && strings.Contains(newest.Schema.Text, `"connect.name"`) {
		if err := r.require("deploy the migration, and write a row, so that the connector stops at the new key. If it has stopped at anything else, add --snapshot"); err != nil {
			return nil, err
		}
	}
	derived, err := deriveKey(r.reset.schema, newest, log.Forms)
	if err != nil {
		return nil, err
	}
	if isNew, err := r.isNewKey(ctx, derived); !isNew {
		return nil, cmp.Or(err, fmt.Errorf("%w: a producer's differs from any that the rows' types give", errUnderivable))
	}
	return derived, nil
}

// isNewKey reports whether a form is that of the new epoch's key.
func (r *run) isNewKey(ctx context.Context, form *codec.Form) (bool, error) {
	if form.Format != codec.Avro {
		return r.reset.awaitedKey == "" && r.hasNewFields(form), nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	key, err := r.Registry.AnyKey(ctx, form.Schema)
	if r.reset.awaitedKey != "" {
		return key.Digest == r.reset.awaitedKey, err
	}
	isOfStreamsFields := key.Record != nil && (key.Record.IsAmong(r.head.Schema) || key.Record.IsAmong(r.reset.schema))
	if !isOfStreamsFields || len(r.reset.schema.KeyFieldNames) == 0 { // so the schema does not describe it
		return !r.changesKeyFields(), err
	}
	return key.Record.IsKeyOf(r.reset.schema), err
}

// respellsKey reports whether a pull has shown that producers will spell the key otherwise, and no proxy hides that.
func (r *run) respellsKey() bool {
	return !r.reset.hasStoppedProducer && slices.ContainsFunc(r.reset.schema.KeyFieldNames, func(name string) bool {
		earlier, _ := r.head.Schema.Field(name)
		field, _ := r.reset.schema.Field(name)
		before, after := fieldmeta.SpellingOf(earlier.Metadata), fieldmeta.SpellingOf(field.Metadata)
		_, _, isChanged := before.ChangeIn(after)
		return isChanged && r.place.KeyID == 0 || before.ChangesConverterIn(after)
	})
}

func (r *run) changesKeyFields() bool {
	return !slices.Equal(describeKey(r.head.Schema), describeKey(r.reset.schema))
}

// hasNewFields is [run.isNewKey] for JSON, and for plain bytes.
func (r *run) hasNewFields(form *codec.Form) bool {
	next := r.reset.schema
	if len(form.Columns) == 0 || form.Columns[0].Name == "" || len(next.KeyFieldNames) == 0 {
		return !r.changesKeyFields()
	}
	if !slices.Equal(namesIn(form), slices.Sorted(slices.Values(next.KeyFieldNames))) {
		return false
	}
	if form.Format == codec.JSON || !r.changesKeyFields() {
		return true
	}
	key, _ := convert.ImportConnectValue([]byte(form.Schema.Text))
	return key != nil && !slices.ContainsFunc(key.First(nil).Fields, func(sent schema.Field) bool {
		field, _ := next.Field(sent.Name)
		return field.Type.String() != sent.Type.String()
	})
}

func namesIn(form *codec.Form) (names []string) {
	for _, column := range form.ByName() {
		names = append(names, form.Columns[column].Name)
	}
	return names
}
