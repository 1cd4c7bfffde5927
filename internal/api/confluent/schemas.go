package confluent

import (
	"iter"
	"slices"
	"strconv"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// An entry is a schema under a subject. Each route fills in what Confluent's does.
type entry struct {
	Subject string `json:"subject,omitzero"`
	ID      int32  `json:"id,omitzero"`
	Version int32  `json:"version,omitzero"`
	Schema  string `json:"schema,omitzero"`
	GUID    string `json:"guid,omitzero"`
}

func entryOf(s *model.Schema) entry {
	return entry{Schema: avroOf(s.Parsed), GUID: guidOf(s.Fingerprint)}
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
	return entryOf(found), nil
}

// versionsByID puts a subject's newest version first: some clients take the first for the one that
// they have just posted.
func (a *service) versionsByID(r request) (iter.Seq[entry], error) {
	uses, err := a.Registry.Uses(r.Context(), r.caller, r.id())
	v := r.visibility()
	var entries []entry
	for _, use := range slices.Backward(uses) {
		e := entry{Subject: subjectOf(use.In, use.Branch, use.AsKey).String(), Version: use.Number}
		if use.AsKey {
			e.Version = use.Epoch
		}
		if v.shows(use.Withdrawn) {
			entries = append(entries, e)
		}
	}
	return slices.Values(entries), err
}

func (a *service) subjectsByID(r request) (iter.Seq[string], error) {
	entries, err := a.versionsByID(r)
	names := slices.Sorted(mapped(entries, func(e entry) string { return e.Subject }))
	return slices.Values(slices.Compact(names)), err
}
