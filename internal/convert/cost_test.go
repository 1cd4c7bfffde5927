package convert_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/testkit/memtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

func TestLongTextInANamedTypeIsNotCopiedAtEachUse(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for name, dataType := range map[string]string{
		"a logical type": `{"type": "int", "logicalType": "` + long + `"}`,
		"a reference":    `"` + long + `"`,
		"a precision":    `{"type": "bytes", "logicalType": "decimal", "precision": "` + long + `"}`,
		"a union":        "[" + strings.Repeat(`"int",`, 20_000) + `"int"]`,
	} {
		fields := []string{`first {"type": "record", "name": "T", "fields": [{"name": "a", "type": ` + dataType + `}]}`}
		for i := range 500 {
			fields = append(fields, fmt.Sprintf(`f%d "T"`, i))
		}
		text := []byte(avroRecord(fields...))
		if got := memtest.Allocated(func() { convert.Import(text, convert.Options{}) }); got > 5<<20 {
			t.Errorf("%s: allocated %d MiB", name, got>>20)
		}
	}
}

func TestFindingsAreCapped(t *testing.T) {
	for name, field := range map[string]string{"faults": "1", "losses": `{"name": "a", "type": ["int", "null"], "default": 1}`} {
		text := `{"type": "record", "name": "R", "fields": [` + strings.Repeat(field+",", 30_000) + field + `]}`
		_, findings := convert.Import([]byte(text), convert.Options{})
		if len(findings) > 20_002 || !strings.Contains(findings[len(findings)-1].Message, "more than 20000 "+name) {
			t.Errorf("%s: %d findings, ending in %v", name, len(findings), findings[len(findings)-1])
		}
	}
}

func TestMetadataIsReadOnceAndWrittenWithoutATree(t *testing.T) {
	const values = 100_000
	s := schematest.Of(`a:long'{"a":[` + strings.Repeat("null,", values) + `null],"doc":"d"}' key(a)`)
	for _, format := range convert.Targets() {
		var text []byte
		written := memtest.Allocated(func() {
			var err error
			text, _, err = convert.Export(s, format)
			must.Do(t, err)
		})
		read := memtest.Allocated(func() {
			if back, findings := convert.Import(text, convert.Options{}); back == nil {
				t.Errorf("%s: %v", format, findings)
			}
		})
		if written > 40*values || read > 160*values {
			t.Errorf("%s: %d bytes a value to write, and %d to read", format, written/values, read/values)
		}
	}
}
