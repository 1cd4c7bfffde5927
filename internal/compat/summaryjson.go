package compat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/schema"
)

// SummaryFormat names what [Summary.Save] writes. Raise it whenever a summary records something new, and
// the saved ones are made again.
const SummaryFormat = 1

// Save returns the summary as JSON.
func (s *Summary) Save() ([]byte, error) {
	return json.Marshal(s.state, json.OmitZeroStructFields(true))
}

// LoadSummary reads what [Summary.Save] has written.
func LoadSummary(saved []byte) (s Summary, err error) {
	err = json.Unmarshal(saved, &s.state)
	return s, err
}

// A savedType is a type without what it holds. As text it is "struct", "array", "map", a primitive's
// name, or "decimal" with its precision and its scale, of which one that was left out is -1.
type savedType struct{ schema.Type }

// shellsByName has each savedType that is not a decimal.
var shellsByName = func() map[string]schema.Type {
	shells := map[string]schema.Type{"struct": schema.Struct{}, "array": schema.Array{}, "map": schema.Map{}}
	for p := schema.Boolean; p <= schema.Timestamp; p++ {
		shells[p.String()] = p
	}
	return shells
}()

const decimalFormat = "decimal %d %d"

func (t savedType) MarshalText() ([]byte, error) {
	if d, ok := t.Type.(schema.Decimal); ok {
		return fmt.Appendf(nil, decimalFormat, *cmp.Or(d.Precision, new(-1)), *cmp.Or(d.Scale, new(-1))), nil
	}
	name, _, _ := strings.Cut(t.String(), "<")
	return []byte(name), nil
}

func (t *savedType) UnmarshalText(text []byte) error {
	if shell, ok := shellsByName[string(text)]; ok {
		t.Type = shell
		return nil
	}
	var precision, scale int
	_, err := fmt.Sscanf(string(text), decimalFormat, &precision, &scale)
	t.Type = schema.Decimal{Precision: unlessNegative(precision), Scale: unlessNegative(scale)}
	return err
}

func unlessNegative(n int) *int {
	if n < 0 {
		return nil
	}
	return &n
}
