// Package golden holds generated parts of the manual to the code that they describe.
package golden

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Updating reports whether tests should rewrite what they would otherwise compare with.
func Updating() bool { return os.Getenv("REGISTRY_TEST_UPDATE") != "" }

// Table fails the test unless a Markdown file has this table under the comment that names it.
func Table(t *testing.T, path, name string, header []string, rows [][]string) {
	t.Helper()
	lines := []string{"| " + strings.Join(header, " | ") + " |", strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	want := strings.Join(lines, "\n") + "\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(string(page), start)
	got, after, ok := strings.Cut(rest, end)
	if !ok {
		t.Fatalf("%s lacks %q or the %q after it", path, start, end)
	}
	if Updating() {
		if err := os.WriteFile(path, []byte(before+start+want+end+after), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is out of date; run make docs (-want +got):\n%s", path, diff)
	}
}
