package confluent

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// An entry is a schema under a subject. Each route fills in what Confluent's does.
type entry struct {
	Subject string `json:"subject,omitzero"`
	ID      int32  `json:"id,omitzero"`
	Version int32  `json:"version,omitzero"`
	Schema  string `json:"schema,omitzero"`
}

func avroOf(s *schema.Schema) string {
	text, _, _ := convert.Export(s, document.Avro) // which cannot fail; its properties keep what Avro cannot say
	return string(text)
}

// id returns the schema id in the path, or else 0, which no schema has.
func (r request) id() int32 {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 32)
	if err != nil {
		return 0
	}
	return int32(id)
}

func (a *service) schemaByID(r request) (entry, error) {
	found, err := a.Registry.Schema(r.Context(), r.caller, r.id())
	if err != nil {
		return entry{}, err
	}
	return entry{Schema: avroOf(found.Parsed)}, nil
}

// versionsByID puts a subject's newest version first: some clients take the first for the one that
// they have just posted.
func (a *service) versionsByID(r request) (entries []entry, err error) {
	uses, err := a.Registry.Uses(r.Context(), r.caller, r.id())
	for _, use := range slices.Backward(uses) {
		e := entry{Subject: subjectOf(use.In, use.Branch, use.AsKey).String(), Version: use.Number}
		if use.AsKey {
			e.Version = use.Epoch
		}
		entries = append(entries, e)
	}
	return entries, err
}

func (a *service) subjectsByID(r request) (names []string, err error) {
	entries, err := a.versionsByID(r)
	for _, e := range entries {
		names = append(names, e.Subject)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// lookUp finds a posted schema in the subject's current epoch. An earlier epoch's will not do, or
// an old producer would go on writing with the old key.
func (a *service) lookUp(r request) (entry, error) {
	s, branch, err := a.branch(r)
	if err != nil {
		return entry{}, err
	}
	posted, err := r.postedAvro()
	if err != nil {
		return entry{}, err
	}
	absent := errorf(codeNoSchema, "Schema not found in the current epoch of %q", s)
	// Our Avro converts back to its schema, which says where to look. It must then be the same Avro.
	posted = normalForm(posted)
	candidate, _ := convert.Import(posted, convert.Options{Format: document.Avro, NoReferences: true})
	if candidate == nil {
		return entry{}, absent
	}
	found, err := a.currentWith(r, s, branch, candidate)
	if err == nil && !bytes.Equal(normalForm([]byte(found.Schema)), posted) {
		return entry{}, absent
	}
	return found, err
}

// postedAvro returns the schema in a request's body, which is empty if it is not Avro.
func (r request) postedAvro() (jsontext.Value, error) {
	body, err := api.ReadBody(r.writer, r.Request, document.MaxBytes)
	if err != nil && !registry.HasCode(err, registry.InvalidArgument) {
		return nil, err
	}
	var posted struct {
		Schema     string `json:"schema"`
		SchemaType string `json:"schemaType"`
	}
	if err != nil || json.Unmarshal(body, &posted) != nil {
		return nil, errorf(codeInvalidSchema, `The body must be JSON of up to 16 MiB, with the schema as a string under "schema"`)
	}
	if posted.SchemaType != "" && posted.SchemaType != "AVRO" {
		return nil, nil
	}
	avro := jsontext.Value(posted.Schema)
	if avro.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) != nil {
		return nil, errorf(codeInvalidSchema, "Invalid schema: it is not JSON")
	}
	return avro, nil
}

// currentWith returns the entry of the current epoch that may have a schema.
func (a *service) currentWith(r request, s subject, branch *model.Branch, candidate *schema.Schema) (entry, error) {
	if s.key {
		return a.keyVersion(r, s, branch, 0)
	}
	version, err := a.Registry.Lookup(r.Context(), r.caller, s.Stream, s.Branch, &schema.Source{Schema: candidate})
	if e, ok := errors.AsType[*registry.Error](err); ok && (e.Reason == registry.SchemaNotFound || e.Reason == registry.VersionRetracted) {
		return entry{}, errorf(codeNoSchema, "Schema not found in the current epoch of %q: %s", s, e.Message)
	}
	if err != nil {
		return entry{}, err
	}
	return entry{s.String(), version.SchemaID, version.Number, avroOf(candidate)}, nil
}

// register succeeds only for a schema that is there already.
func (a *service) register(r request) (entry, error) {
	found, err := a.lookUp(r)
	e, ok := errors.AsType[*apiError](err)
	if ok && e.Code != codeInvalidSchema || registry.HasCode(err, registry.NotFound) {
		return entry{}, errReadOnly(err.Error())
	}
	return found, err
}
