package confluent

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// A topic is the latest value and key that a registry has for one topic.
type topic struct {
	name                           string
	hasValueSubject, hasKeySubject bool

	value      *convert.Value
	whyNoValue string
	// key is nil if there is none, or it is no record with fields.
	key *convert.Key
	// keyVersions are the key's last versions. They are read only if the key does not fit the value.
	keyVersions []*convert.Key
}

func (t *topic) String() string { return t.name }

// Pull implements [pull.Item]. It returns the schema that the proxy would make.
func (t *topic) Pull(earlier *schema.Schema, cdc *schema.CDC) (pull.Result, error) {
	s := t.value.First(t.key)
	var findings []pull.Finding
	if earlier != nil {
		s = t.after(earlier)
		findings = pull.LikelyRenames(t.name, earlier, s)
		cdc = cmp.Or(earlier.CDC, cdc)
	}
	if s.CDC == nil && cdc != nil && len(s.KeyFieldNames) > 0 {
		var notes []pull.Finding
		s, notes = t.withCDC(s, cdc)
		findings = append(findings, notes...)
	}
	if s.CDC != nil && connect.IsLogPosition(s.CDC.OrderingFieldName) {
		findings = append(findings, pull.UnsafeOrder.Advisory().At(t.name, ""))
	}
	if t.hasKeySubject && !t.keyFits(s) {
		findings = append(findings, t.skipKey())
	}
	return pull.Result{Schema: s, Findings: findings}, nil
}

func (t *topic) keyFits(s *schema.Schema) bool {
	return t.key != nil && len(s.KeyFieldNames) > 0 && t.key.Fits(s)
}

func (t *topic) keyFitsValue() bool { return t.keyFits(t.value.First(t.key)) }

func (t *topic) valueHasKeyFields() bool { return t.key != nil && t.key.IsAmong(t.value.First(nil)) }

// after returns a file's next schema. If the file's key was pulled, it follows the registry's, so that the
// gate sees a change. A key that people wrote into the file stays until the registry has one that fits the value.
func (t *topic) after(earlier *schema.Schema) *schema.Schema {
	keyWasPulled := slices.ContainsFunc(t.keyVersions, func(key *convert.Key) bool { return key.Fits(earlier) })
	switch {
	case t.keyFitsValue(), keyWasPulled && t.valueHasKeyFields():
		// Producers register the key first, so the value may still have the old key's fields.
		return t.withKey(t.value.After(t.withKey(earlier)))
	case keyWasPulled:
		return t.value.After(&schema.Schema{Fields: earlier.Fields})
	}
	return t.value.After(earlier)
}

func (t *topic) withKey(s *schema.Schema) *schema.Schema {
	if t.key.Fits(s) {
		return s
	}
	return t.key.In(s)
}

func (t *topic) skipKey() pull.Finding {
	why := "it is not an Avro record with fields"
	switch {
	case t.key != nil && t.key.Fits(t.value.First(nil)):
		why = "it has a field of a type that a stream's key cannot have"
	case t.valueHasKeyFields():
		why = "its fields differ from the value's in their types, or in being nullable"
	case t.key != nil:
		why = "it has a field that the value lacks"
	}
	f := skip(t.name+upstream.KeySuffix, why)
	f.Advice = "if some of the value's fields identify a row, name them in the file's keyFieldNames"
	return f
}

// withCDC gives a schema CDC, if the next pull would keep that. Only an envelope may lack the two fields,
// which its records get when they are flattened.
func (t *topic) withCDC(s *schema.Schema, cdc *schema.CDC) (*schema.Schema, []pull.Finding) {
	wanted := &schema.Schema{Fields: slices.Clone(s.Fields), KeyFieldNames: s.KeyFieldNames, CDC: cdc}
	var findings []pull.Finding
	for _, usual := range connect.UsualCDCFields(cdc) {
		switch i := slices.IndexFunc(s.Fields, func(f schema.Field) bool { return f.Name == usual.Name }); {
		case i < 0:
			wanted.Fields = append(wanted.Fields, usual)
			if !connect.IsAddedByDebezium(usual.Name) {
				findings = append(findings, pull.Warning(mapping.Loss, t.name, fmt.Sprintf("the row has no field %s, so it is added for CDC", text.Quote(usual.Name)),
					"if the name is not a slip, fill it when you flatten the records"))
			}
		default:
			wanted.Fields[i] = connect.InCDC(s.Fields[i], cdc)
			if s.Fields[i].Type == schema.String && wanted.Fields[i].Type == schema.Boolean {
				findings = append(findings, pull.Warning(mapping.Loss, t.name, fmt.Sprintf("the string %s becomes a boolean, as a deletion field must be", text.Quote(usual.Name)),
					`cast its values "true" and "false"`))
			}
		}
	}
	if kept := t.after(wanted); kept.CDC != nil {
		return kept, findings
	}
	message := fmt.Sprintf("the file gets no CDC, since the value has no boolean %s, or no field %s that can order records",
		text.Quote(cdc.DeletionFieldName), text.Quote(cdc.OrderingFieldName))
	return s, []pull.Finding{pull.Warning(mapping.Loss, t.name, message, "if the topic is a change log, name its own fields in the file's changeDataCapture")}
}
