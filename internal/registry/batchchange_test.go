package registry

import (
	"strings"
	"testing"

	"github.com/streamschema/registry/schema"
)

func TestABatchChangeHoldsOnlyItsShareOfFindings(t *testing.T) {
	const faults = 5000
	text := `{"fields":[0` + strings.Repeat(",0", faults-1) + `]}`
	read := func() *schema.Source { return schema.Inspect([]byte(text), schema.JSON) }
	registered, branched, merged := read(), read(), read()
	requests := map[*schema.Source]Request{
		registered: Registration{Schema: registered},
		branched:   NewBranch{Schema: branched},
		merged:     Merge{Resolution: merged},
	}
	for source, request := range requests {
		change := NewBatchChange(request, MaxBatchItems)
		if held := cap(source.Findings); held > 50 || len(source.Findings)+change.omitted != faults {
			t.Errorf("%T holds room for %d findings, lists %d and omits %d", request, held, len(source.Findings), change.omitted)
		}
	}
}
