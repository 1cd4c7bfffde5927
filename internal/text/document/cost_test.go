package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/memtest"
	"github.com/streamschema/registry/internal/text/document"
)

// numbered returns n copies of a format, each with its number.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestAJSONTreeIsAllocatedOnce(t *testing.T) {
	const values = 50_000
	for name, c := range map[string]struct {
		text     string
		perValue int
	}{
		"numbers":       {"[" + strings.Repeat("0,", values) + "0]", 80},
		"empty objects": {"[" + strings.Repeat("{},", values) + "0]", 100},
		"members":       {"{" + numbered(`"%d":0,`, values) + `"":0}`, 140},
	} {
		data := []byte(c.text)
		got := memtest.Allocated(func() {
			if _, err := document.ReadJSON(data); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
		if got > c.perValue*values {
			t.Errorf("%s: %d bytes a value", name, got/values)
		}
	}
}

func TestTextsOverALimitAreRefusedBeforeATreeIsBuilt(t *testing.T) {
	const many = 400_000
	for name, text := range map[string]string{
		"a JSON list":             "[" + strings.Repeat("0,", 2_000_000) + "0]",
		"deep JSON":               "[" + strings.Repeat("0,", many) + strings.Repeat("[", 256),
		"a YAML list":             strings.Repeat("- 0\n", many),
		"a YAML list on one line": "- [" + strings.Repeat("0,", many) + "]",
		"YAML members":            strings.Repeat("a: 0\n", many),
		"strings with no commas":  "- [" + strings.Repeat(`"a" `, many),
		"aliases with no commas":  "- [" + strings.Repeat("*a ", many),
		"ends of documents":       "- [" + strings.Repeat("\n...", many),
		"a long tag prefix":       "%TAG ! " + strings.Repeat("x", many) + "\n---\n- !a b",
	} {
		data := []byte(text)
		got := memtest.Allocated(func() {
			if _, err := document.Read(data); err == nil || !err.OverLimit {
				t.Errorf("%s: err = %v", name, err)
			}
		})
		if got > 2*len(text) {
			t.Errorf("%s: %d bytes for a text of %d", name, got, len(text))
		}
	}
}

func TestARepeatedNameIsFoundInAnObjectOfAnyWidth(t *testing.T) {
	for width := 1; width < 40; width++ {
		for _, repeated := range []int{0, width - 1} {
			_, err := document.ReadJSON(fmt.Appendf(nil, `{%s%s"\u0061%d":0}`, numbered(`"a%d":0,`, width), "\n", repeated))
			if err == nil || !strings.Contains(err.Message, "twice") || err.At != (document.Position{Line: 2, Column: 1}) {
				t.Errorf("member %d of %d: err = %v", repeated, width, err)
			}
		}
	}
}

func TestMerges(t *testing.T) {
	for text, want := range map[string]string{
		"x: {<<: {a: 1, b: 1}, b: 2}":                      `{"x":{"b":2,"a":1}}`,
		"x: {<<: [{<<: {a: 1}, b: 1}, {a: 2, c: 2}]}":      `{"x":{"b":1,"a":1,"c":2}}`,
		"l: &l [{a: 1}]\nx: {<<: *l, <<: {a: 2}, '<<': 3}": `{"l":[{"a":1}],"x":{"<<":3,"a":1}}`,
		"x: {a: 0, <<: {a: 1, a: 2}}":                      `line 1, column 22: the member "a" is given twice`,
		"x: {<<: 1}":                                       "line 1, column 5: << merges objects, not a number",
		"x: {<<: [[]]}":                                    "line 1, column 10: << merges objects, not a list",
	} {
		var got string
		if root, err := document.Read([]byte(text)); err != nil {
			got = err.Error()
		} else {
			got = string(root.AppendJSON(nil))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNestedMergesCostNoMoreThanOne(t *testing.T) {
	cost := func(depth int) int {
		text := "a: " + strings.Repeat("{<<: ", depth) + "{" + numbered("k%d: 0, ", 5000) + strings.Repeat("}", depth+1)
		return memtest.Allocated(func() {
			if _, err := document.Read([]byte(text)); err != nil {
				t.Error(err)
			}
		})
	}
	if one, many := cost(1), cost(120); many > 2*one {
		t.Errorf("%d bytes for one merge, and %d for 120", one, many)
	}
}

func TestAWideAliasLoopIsChargedBeforeItIsAllocated(t *testing.T) {
	text := []byte("a: &a [*a" + strings.Repeat(",x", 30_000) + "]")
	got := memtest.Allocated(func() {
		if _, err := document.Read(text); err == nil || !err.OverLimit {
			t.Errorf("err = %v", err)
		}
	})
	if got > 250<<20 {
		t.Errorf("allocated %d MiB", got>>20)
	}
}
