package cli

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/folderfile"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/pull"
)

// isAboutChange reports whether an entry is for one change of a field, and so ends when apply has made
// that. The others are for the state of a source, and only pull can match them.
func isAboutChange(e folderfile.Entry) bool {
	return e.Rule == compat.RemovalRule() || e.Rule == pull.ValuesChangedRule
}

// entriesByStream returns the entries that apply sends.
func entriesByStream(file *folderfile.File) map[string][]folderfile.Entry {
	entries := map[string][]folderfile.Entry{}
	for _, e := range file.Accept {
		if isAboutChange(e) {
			entries[e.Stream] = append(entries[e.Stream], e)
		}
	}
	return entries
}

// sendEntries adds each stream's entries to its change.
func sendEntries(file *folderfile.File, changes []*batchChange) {
	entries := entriesByStream(file)
	for _, c := range changes {
		call := c.item.GetRegisterSchema()
		for _, e := range entries[c.ref.Stream] {
			if e.Rule == pull.ValuesChangedRule {
				e.Path = pull.FieldIn(e.Path)
			}
			call.Accept = append(call.Accept, &pb.Acceptance{Rule: e.Rule, Path: e.Path, Reason: e.Reason})
		}
	}
}

// warnUnmatchedChanges reports the entries that no change has matched. It passes over a stream that was not judged.
func warnUnmatchedChanges(out output.Renderer, file *folderfile.File, changes []*batchChange) {
	changeOf := map[string]*batchChange{}
	for _, c := range changes {
		changeOf[c.ref.Stream] = c
	}
	sent := map[string]int32{}
	for _, e := range file.Accept {
		if !isAboutChange(e) {
			continue
		}
		c := changeOf[e.Stream]
		if c == nil || c.result != nil && c.result.GetFailure() == nil && !slices.Contains(c.result.GetAccepted(), sent[e.Stream]) {
			warnUnmatched(out, file, e)
		}
		sent[e.Stream]++
	}
}

// refusedRemovals returns the removals that hold a change up.
func refusedRemovals(c *batchChange) (removals []folderfile.Finding) {
	for _, f := range c.result.GetCheck().GetFindings() {
		if f.GetRule() == compat.RemovalRule() && f.GetSeverity() == pb.Severity_SEVERITY_BREAKING {
			removals = append(removals, folderfile.Finding{Stream: c.ref.Stream, Rule: f.GetRule(), Path: f.GetPath()})
		}
	}
	return removals
}

func printBehind(a *app, file *folderfile.File, ref client.Ref, c *batchChange) {
	check := c.result.GetCheck()
	a.out.Warning(c.file.name, "FILE_BEHIND", fmt.Sprintf("this is version %d of %s, and so behind; the head stays at version %d", c.result.GetVersion(), ref, check.GetHeadVersion()),
		"bring the file up to date")
	var removals []folderfile.Finding
	for _, change := range check.GetChanges() {
		if change.GetKind() == pb.ChangeKind_CHANGE_KIND_FIELD_REMOVED {
			removals = append(removals, folderfile.Finding{Stream: c.ref.Stream, Rule: compat.RemovalRule(), Path: change.GetPath()})
		}
	}
	suggestEntries(a.out, file, "If what "+c.file.name+" lacks has been dropped", removals)
	if len(removals) == 0 {
		suggest(a.out, "If it is meant to go back:", commandLine(a.command, fmt.Sprint("register ", ref, " ", c.file.argument())))
	}
	a.out.Text().Blank()
}
