package verify

import (
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/source"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A judge compares records with a table's rows, for one goroutine.
type judge struct {
	*pairing
	values *codec.Decoder
	// fields has, for each form, its column for each of the pairing's, or -1.
	fields map[*codec.Form][]int
	// isUnknown is set for each column that has had a value which cannot be compared.
	isUnknown []bool
	// hasMatchedKey is set once a row's key has been found in the topic.
	hasMatchedKey bool
}

func newJudge(p *pairing, catalog *codec.Catalog) *judge {
	return &judge{pairing: p, values: catalog.Values(), fields: map[*codec.Form][]int{}, isUnknown: make([]bool, len(p.columns))}
}

// A mismatch is the first column in which a record differs from its row.
type mismatch struct {
	column int
	kind   mismatchKind
}

type mismatchKind uint8

const (
	otherValue mismatchKind = iota
	valueForNull
	absentValue
)

// compare returns nil if a change has a row's values, which are as Postgres prints them. A value that was not decoded has only its key to compare.
func (j *judge) compare(form *codec.Form, change *changelog.Change, printed spill.Fields) (*mismatch, error) {
	row, err := j.values.DecodeAs(form, change.Value)
	if err != nil {
		return nil, err
	}
	if row.Format == codec.Opaque {
		for i := range j.isUnknown {
			j.isUnknown[i] = true
		}
		return nil, nil
	}
	for i, field := range j.fieldsIn(row.Form) {
		c, value := &j.columns[i], printed.Bytes()
		if field < 0 {
			if !slices.ContainsFunc(c.ifAbsent, func(read codec.Value) bool { return j.agrees(i, value, read) }) {
				return &mismatch{i, absentValue}, nil
			}
			continue
		}
		switch agrees := j.agrees(i, value, row.Values[field]); {
		case !agrees && value == nil:
			return &mismatch{i, valueForNull}, nil
		case !agrees:
			return &mismatch{i, otherValue}, nil
		}
	}
	return nil, nil
}

func (j *judge) agrees(column int, printed []byte, sent codec.Value) bool {
	verdict := j.columns[column].Compare(printed, sent)
	if verdict == source.Unknown {
		j.isUnknown[column] = true
	}
	return verdict != source.Different
}

func (j *judge) fieldsIn(form *codec.Form) []int {
	fields, isKnown := j.fields[form]
	if !isKnown {
		for _, c := range j.columns {
			fields = append(fields, form.FindAny(c.names))
		}
		j.fields[form] = fields
	}
	return fields
}
