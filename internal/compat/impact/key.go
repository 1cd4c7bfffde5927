package impact

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

// A keyEncoder gives records their keys. It reads only the key fields, so that a fault in another
// field does not hide a move.
type keyEncoder struct {
	fields    *schema.Schema
	validator *record.Validator
}

func newKeyEncoder(s *schema.Schema) (keyEncoder, error) {
	fields := &schema.Schema{KeyFieldNames: s.KeyFieldNames}
	if key := s.KeySchema(); key != nil {
		fields.Fields = key.Fields
	}
	validator, err := record.NewValidator(fields)
	return keyEncoder{fields, validator}, err
}

// key returns the key of a JSON object. Where a key field has become a string, a number or a boolean
// is taken as its text.
func (e keyEncoder) key(rec []byte) ([]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(rec), jsontext.AllowDuplicateNames(true))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	var members [][]byte
	for len(members) < len(e.fields.Fields) && decoder.PeekKind() == '"' {
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		field, isKey := e.fields.Field(name.String())
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if !isKey {
			continue
		}
		if field.Type == schema.String {
			value = quoteScalar(value)
		}
		label, _ := jsontext.AppendQuote(nil, field.Name) // a valid schema's names are UTF-8
		members = append(members, slices.Concat(label, []byte(":"), value))
	}
	return e.validator.Key(slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")))
}

func quoteScalar(v jsontext.Value) jsontext.Value {
	if kind := v.Kind(); kind == '0' || kind == 't' || kind == 'f' {
		return slices.Concat([]byte(`"`), v, []byte(`"`))
	}
	return v
}
