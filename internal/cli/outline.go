package cli

import (
	"bytes"
	"math/big"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

// An outline holds a schema's top-level names, as bits. It is small enough to keep for every version,
// and rules most of them out for a record without their being compiled.
type outline struct{ fields, required big.Int }

// A nameIndex gives each top-level name of an epoch its bit.
type nameIndex map[string]int

func (index nameIndex) outlineOf(s *schema.Schema) *outline {
	o := new(outline)
	for _, field := range s.Fields {
		bit, known := index[field.Name]
		if !known {
			bit = len(index)
			index[field.Name] = bit
		}
		o.fields.SetBit(&o.fields, bit, 1)
		if !field.Nullable {
			o.required.SetBit(&o.required, bit, 1)
		}
	}
	return o
}

// recordMembers describes a record's top level.
type recordMembers struct {
	names    []string
	isDelete bool
}

// membersOf reads a record's top level. It reports false for one that no schema accepts.
func membersOf(rec []byte, cdc *schema.CDC) (members recordMembers, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(rec), jsontext.AllowDuplicateNames(true))
	if len(rec) > record.MaxBytes || decoder.PeekKind() != '{' {
		return members, false
	}
	_, _ = decoder.ReadToken() // the brace
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return members, false
		}
		name := token.String()
		members.names = append(members.names, name)
		if cdc != nil && name == cdc.DeletionFieldName {
			members.isDelete = decoder.PeekKind() == 't'
		}
		if decoder.SkipValue() != nil {
			return members, false
		}
	}
	return members, true
}

// givenNames holds a record's top-level names, as bits.
type givenNames struct {
	bits, scratch big.Int
	isDelete      bool
}

// lookUp returns a record's names, or nil if the index lacks one.
func (index nameIndex) lookUp(members recordMembers) *givenNames {
	given := &givenNames{isDelete: members.isDelete}
	for _, name := range members.names {
		bit, known := index[name]
		if !known {
			return nil
		}
		given.bits.SetBit(&given.bits, bit, 1)
	}
	return given
}

// mayAccept reports false if a record has a member that the schema lacks, or lacks a required one.
func (o *outline) mayAccept(given *givenNames) bool {
	if given == nil || given.scratch.AndNot(&given.bits, &o.fields).Sign() != 0 {
		return false
	}
	return given.isDelete || given.scratch.AndNot(&o.required, &given.bits).Sign() == 0
}
