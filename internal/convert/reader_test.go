package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// The test changes the type after its first use. A later use that searched it again would see that.
func TestAWideTypeIsSearchedOnce(t *testing.T) {
	var properties strings.Builder
	for i := range 100 {
		fmt.Fprintf(&properties, `,"p%d":"int16"`, i)
	}
	for _, name := range []string{"logicalType", "connect.name", "connect.type"} {
		root, err := document.ReadJSON([]byte(`{"type":"int"` + properties.String() + `}`))
		if err != nil {
			t.Fatal(err)
		}
		r := &reader{members: map[memberOf]*document.Node{}}
		r.checked = map[*document.Node]bool{}
		r.avroType(root, "")
		root.Children[1].Name = name
		if again := r.avroType(root, ""); again.Type != schema.Integer || len(r.findings) > 0 {
			t.Errorf("the type was searched again for %s", name)
		}
	}
}
