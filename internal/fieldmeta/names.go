package fieldmeta

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Names holds the former names of some sibling fields, by the fields' indexes. No name belongs to
// two of the fields.
type Names struct {
	// Former has each list that can be used.
	Former map[int][]string
	// Faults says what is wrong with each of the others.
	Faults map[int]error
}

// NamesOf reads the former names of some sibling fields.
func NamesOf(fields []schema.Field) Names {
	var (
		names  Names
		owners map[string]string
	)
	for i, field := range fields {
		list := Get(field.Metadata, RenamedFrom)
		if list == nil {
			continue
		}
		if owners == nil {
			names = Names{Former: map[int][]string{}, Faults: map[int]error{}}
			owners = make(map[string]string, len(fields))
			for _, sibling := range fields {
				owners[sibling.Name] = sibling.Name
			}
		}
		former, err := claim(owners, field.Name, list)
		if err != nil {
			names.Faults[i] = err
		} else if len(former) > 0 {
			names.Former[i] = former
		}
	}
	return names
}

// claim reads a list of former names, and makes a field their owner.
func claim(owners map[string]string, field string, list []byte) ([]string, error) {
	var former []string
	if list[0] != '[' || json.Unmarshal(list, &former) != nil || slices.Contains(former, "") {
		return nil, errors.New("it is not a list of names")
	}
	for _, name := range former {
		switch owner, taken := owners[name]; {
		case !taken:
			owners[name] = field
		case name == field:
			return nil, fmt.Errorf("%s is the field's present name", text.Quote(name))
		case owner == field:
			return nil, fmt.Errorf("it lists %s twice", text.Quote(name))
		case owner == name:
			return nil, fmt.Errorf("another field is called %s", text.Quote(name))
		default:
			return nil, fmt.Errorf("the field %s lists %s too", text.Quote(owner), text.Quote(name))
		}
	}
	return former, nil
}
