package folderfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/cli/folderfile"
	"github.com/streamschema/registry/internal/testkit/must"
)

func read(t *testing.T, content string) (*folderfile.File, error) {
	t.Helper()
	dir := t.TempDir()
	must.Do(t, os.WriteFile(filepath.Join(dir, ".registry.yaml"), []byte(content), 0o600))
	return folderfile.Read(dir)
}

func TestABadFileNamesItsFault(t *testing.T) {
	for content, want := range map[string]string{
		"apply: {branch: dev}":                          "not known",
		"pull: {table: one}":                            "not known",
		"pull: {strict: false}":                         "not known",
		"pul: {}":                                       "line 1, column 1: this member is not known",
		"apply: {server: elsewhere}":                    "line 1, column 9: this member is not known",
		"apply: {allow-removal: true}":                  "line 1, column 9: this member is not known",
		"pull:\n  prefix:":                              "expected the flag's value",
		"accept: [{rule: FIELD_REMOVED, path: a}]":      "needs a reason",
		"accept: [{reason: x}]":                         "rule is missing",
		"accept: [{rule: X, path: [a], reason: x}]":     "expected text",
		"accept: [{rule: KEY_TYPE_CHANGED, reason: x}]": "no entry lets KEY_TYPE_CHANGED through",
		"accept: [{rule: CONSUMER_BROKEN, reason: x}]":  "no entry lets CONSUMER_BROKEN through",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestAddedEntriesReadBackAndCommentsStay(t *testing.T) {
	added := folderfile.Entry{Finding: folderfile.Finding{Stream: "404", Rule: "SOURCE_NO_KEY", Path: "`a: b`"}, Reason: "null"}
	for content, entries := range map[string]int{
		"": 1,
		"# ours\raccept:\r- {rule: X, reason: y}\r": 2,
		"accept: {rule: X, reason: y}":              2,
		"# ours":                                    1,
		"\ufeff# ours\r\naccept:\r\n":               1,
		"# ours\naccept: []\npull: {prefix: p}\n":   1,
		"pull:\n  prefix: p # ours\n":               1,
		"accept:\n# ours\n- {rule: X, reason: y}\napply: {recursive: true}\n": 2,
	} {
		before := must.Get(read(t, content))(t)
		written := string(must.Get(before.With([]folderfile.Entry{added}))(t))
		after := must.Get(read(t, written))(t)
		last := after.Accept[len(after.Accept)-1]
		kept := len(after.Flags) == len(before.Flags) && strings.Count(written, "# ours") == strings.Count(content, "# ours")
		if len(after.Accept) != entries || last.Finding != added.Finding || last.Reason != added.Reason || !kept {
			t.Errorf("%q became %q", content, written)
		}
	}
}
