package fieldmeta_test

import (
	"fmt"
	"testing"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

func TestOnlyUsableFormerNamesAreGiven(t *testing.T) {
	from := func(list string) string { return `:long'{"streamschema.renamedFrom":` + list + `}' ` }
	for notation, want := range map[string]string{
		"a:long":                                           "map[] map[]",
		"a:long b" + from(`["c","d"]`):                     "map[1:[c d]] map[]",
		"a" + from(`[]`):                                   "map[] map[]",
		"a" + from(`"b"`):                                  "map[] map[0:it is not a list of names]",
		"a" + from(`null`):                                 "map[] map[0:it is not a list of names]",
		"a" + from(`[null]`):                               "map[] map[0:it is not a list of names]",
		"a" + from(`["a"]`):                                `map[] map[0:"a" is the field's present name]`,
		"a" + from(`["b","b"]`):                            `map[] map[0:it lists "b" twice]`,
		"a" + from(`["b"]`) + "b:long":                     `map[] map[0:another field is called "b"]`,
		"a" + from(`["c"]`) + "b" + from(`["c"]`):          `map[0:[c]] map[1:the field "a" lists "c" too]`,
		`a:long'{"x":{"streamschema.renamedFrom":["b"]}}'`: "map[] map[]",
	} {
		names := fieldmeta.NamesOf(schematest.Of(notation).Fields)
		if got := fmt.Sprint(names.Former, names.Faults); got != want {
			t.Errorf("%s: got %s, want %s", notation, got, want)
		}
	}
}
