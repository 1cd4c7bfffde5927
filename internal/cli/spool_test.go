package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/streamschema/registry/internal/testkit/must"
)

func TestASpoolLeavesNothingForAKillToStrand(t *testing.T) {
	dir := t.TempDir()
	s := must.Get(newSpool(dir))(t)
	defer s.discard()
	must.Get(s.WriteString("whole"))(t)
	if entries := must.Get(os.ReadDir(dir))(t); len(entries) > 0 {
		t.Errorf("while it is written, the folder has %v", entries)
	}

	path := filepath.Join(dir, "b")
	must.Do(t, os.WriteFile(path+".partial", []byte("from an earlier kill"), 0o600))
	must.Do(t, s.saveAs(path))
	if entries := must.Get(os.ReadDir(dir))(t); len(entries) != 1 || string(must.Get(os.ReadFile(path))(t)) != "whole" {
		t.Errorf("once it is saved, the folder has %v", entries)
	}
}
