package rekey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/upstream"
)

func (r *run) checkRegistry(ctx context.Context) error {
	if r.Registry == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	isProxy, err := r.Registry.IsProxy(ctx)
	if isProxy {
		return RefusedError{errors.New("--upstream names the proxy, which would give the new topic a stream of its own; give the registry behind it")}
	}
	return err
}

// schemaIDs are those that the copy's schemas have under the new topic's subjects. It is 0 for a form with no registered schema.
type schemaIDs struct {
	key int32
	// values has one for each form of the old topic.
	values []int32
}

// registerSchemas gives the new topic's subjects what its records are written with. A sink's converter looks each up there.
func (r *run) registerSchemas(ctx context.Context, p *plan) (ids schemaIDs, err error) {
	if p.key != nil {
		if ids.key, err = r.register(ctx, p.key, upstream.KeySuffix); err != nil {
			return ids, err
		}
	}
	ids.values = make([]int32, len(p.forms))
	oldestFirst := slices.SortedFunc(slices.Values(p.forms), func(a, b *codec.Form) int { return cmp.Compare(a.SchemaID, b.SchemaID) })
	for _, form := range oldestFirst {
		if !p.isCopied[form.Index] {
			continue
		}
		if ids.values[form.Index], err = r.register(ctx, form, upstream.ValueSuffix); err != nil {
			return ids, err
		}
	}
	return ids, nil
}

func (r *run) register(ctx context.Context, form *codec.Form, suffix string) (int32, error) {
	if form.Schema.Text == "" || form.Format == codec.JSONWithSchema {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	id, err := r.Registry.Add(ctx, r.To+suffix, form.Schema)
	if err == nil && !form.IsFramed && form.SchemaID != 0 && id != form.SchemaID {
		err = fmt.Errorf("%s gets another id under %s, and a header's is not rewritten", form.Name, r.To+suffix)
	}
	return id, err
}
