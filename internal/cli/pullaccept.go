package cli

import (
	"slices"

	"github.com/streamschema/registry/internal/cli/folderfile"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/text"
)

// pullEntries matches a pull's findings with the entries of its folder.
type pullEntries struct {
	file *folderfile.File
	// matched has each entry's finding, and whether the pull has met that.
	matched map[folderfile.Finding]bool
	// acceptsExisting has the findings about the source's present state accepted as they are met, and added has their entries.
	acceptsExisting bool
	added           []folderfile.Entry
	// open are the findings that fail a strict pull, and that an entry could accept.
	open []folderfile.Finding
}

func newPullEntries(file *folderfile.File, acceptsExisting bool) *pullEntries {
	p := &pullEntries{file: file, matched: map[folderfile.Finding]bool{}, acceptsExisting: acceptsExisting}
	for _, e := range file.Accept {
		p.matched[e.Finding] = false
	}
	return p
}

// accepts is [pull.Folder.Accepts].
func (p *pullEntries) accepts(stream string, f pull.Finding) bool {
	finding := folderfile.Finding{Stream: stream, Rule: f.Rule, Path: f.AcceptPath()}
	_, hasEntry := p.matched[finding]
	isRename := f.Rule == pull.LikelyRenameRule // whose remedy is to declare it
	switch {
	case hasEntry:
	case p.acceptsExisting && !f.IsAboutChange && !isRename:
		p.added = append(p.added, folderfile.Entry{Finding: finding, Reason: "It was so before the folder was checked"})
	default:
		if !f.IsAdvisory && !isRename && !slices.Contains(p.open, finding) {
			p.open = append(p.open, finding)
		}
		return false
	}
	p.matched[finding] = true
	return true
}

// save writes the added entries, if there are any.
func (p *pullEntries) save(out output.Renderer) error {
	if len(p.added) == 0 {
		return nil
	}
	content, err := p.file.With(p.added)
	if err != nil {
		return err
	}
	if err := pull.Replace(p.file.Path, content); err != nil {
		return err
	}
	out.Notes().Line(output.Plain, "%s: accepted %s; read them before you commit", p.file.Path, text.Count(len(p.added), "finding"))
	return nil
}

// warnUnmatched reports the entries whose findings are gone. A pull of some tables cannot tell that of the others' entries.
func (p *pullEntries) warnUnmatched(out output.Renderer, pulled []pull.File, isPartial bool) {
	wasPulled := map[string]bool{}
	for _, file := range pulled {
		wasPulled[file.Stream()] = true
	}
	for _, e := range p.file.Accept {
		if !isAboutChange(e) && !p.matched[e.Finding] && (wasPulled[e.Stream] || !isPartial) {
			warnUnmatched(out, p.file, e)
		}
	}
}
