package codec

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// Bytes that only look as if they start with an id could make a form each, and each unknown id costs a call.
const (
	mostForms   = 20_000
	mostUnknown = 1_000
)

// NoRegistry is why a form that has an id is opaque, if the catalog has no registry.
const NoRegistry = "they name a schema, and no --upstream was given"

// A Catalog has the forms that were met in one topic. It is safe for concurrent use.
type Catalog struct {
	// Registry has the schemas. If it is nil, Avro is opaque. Timeout bounds the calls for one schema.
	Registry *upstream.Caller
	Timeout  time.Duration
	// HasRawKeys is set if keys are to be opaque, and are not searched for an id.
	HasRawKeys bool

	mutex   sync.Mutex
	forms   []*Form
	known   map[string]*Form
	unknown int
}

// Forms returns those that were met so far.
func (c *Catalog) Forms() []*Form {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clip(c.forms)
}

// form returns the one with a signature, which it makes if that is new.
func (c *Catalog) form(signature string, build func() (*Form, error)) (*Form, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if form := c.known[signature]; form != nil {
		return form, nil
	}
	if c.unknown >= mostUnknown {
		return nil, fmt.Errorf("the records name %d schemas that the registry lacks; if their keys have no ids, add --raw-keys", mostUnknown)
	}
	if len(c.forms) >= mostForms {
		return nil, fmt.Errorf("the records have more than %d schemas, or sets of JSON's members, which is more than can be read", mostForms)
	}
	form, err := build()
	if err != nil {
		return nil, err
	}
	if form.IsUnknown {
		c.unknown++
	}
	if c.known == nil {
		c.known = map[string]*Form{}
	}
	form.Index = int32(len(c.forms))
	c.forms = append(c.forms, form)
	c.known[signature] = form
	return form, nil
}

// fetch makes the form for an id, which is a part of the bytes unless it is in a header.
func (c *Catalog) fetch(ctx context.Context, id schemaID, isFramed bool) (*Form, error) {
	form := &Form{Format: Avro, Name: "schema " + id.String(), SchemaID: id.number(), IsFramed: isFramed}
	if isFramed {
		form.frameLength = len(id)
	} else {
		form.Name += " in a header"
	}
	if c.Registry == nil {
		form.makeOpaque(NoRegistry)
		return form, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	found, references, err := c.Registry.Lookup(ctx, id.String())
	switch {
	case err != nil:
		return nil, fmt.Errorf("look %s up: %w", form.Name, err)
	case found == nil:
		form.IsUnknown = true
		form.makeOpaque("the registry does not have " + form.Name)
	case !found.IsAvro():
		form.Schema = *found
		form.makeOpaque(form.Name + " is not Avro")
	default:
		form.Schema = *found
		if err := form.compileAvro(references); err != nil {
			form.makeOpaque(fmt.Sprintf("%s cannot be read: %v", form.Name, err))
		}
	}
	return form, nil
}
