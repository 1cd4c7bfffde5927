package approvaltest

import (
	"strings"

	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

// parts has the choices for each part of a schema. There are few, so that steps meet.
var parts = [...][]string{
	{"amount:integer", "amount:long", "amount:integer?", "amount:string", ""},
	{"note:string?", `remark:string?'{"streamschema.renamedFrom":["note"]}'`, ""},
	{"", "extra:long?", "extra:string?"},
	{"id:long key(id)", "id:string key(id)", "id:long key(id,revision)", "id:long key(id) cdc(deleted,revision)"},
}

// keyPart is the index of the part that has the key.
const keyPart = len(parts) - 1

// A shape is a schema, as the index of a choice for each part.
type shape [len(parts)]int

var firstShape shape

func (s shape) notation() string {
	words := []string{"deleted:boolean", "revision:long"}
	for part, choice := range s {
		words = append(words, parts[part][choice])
	}
	return strings.Join(words, " ")
}

func (s shape) json() string { return schematest.JSON(s.notation()) }

// shapes has every shape, by its schema's canonical form.
var shapes = func() map[string]shape {
	all := []shape{firstShape}
	for part, choices := range parts {
		for _, s := range all {
			for s[part] = 1; s[part] < len(choices); s[part]++ {
				all = append(all, s)
			}
		}
	}
	byJSON := map[string]shape{}
	for _, s := range all {
		byJSON[s.json()] = s
	}
	return byJSON
}()

// shapeOf returns a schema's shape, or the first shape if a merge has put its fields in another order.
func shapeOf(s *schema.Schema) shape { return shapes[string(s.Canonical())] }
