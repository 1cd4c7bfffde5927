package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/cli/folderfile"
	"github.com/streamschema/registry/internal/cli/output"
)

// readSettings reads a folder's .registry.yaml, and gives the command those of its flags that the command line leaves out.
func readSettings(cmd *cobra.Command, dir string) (*folderfile.File, error) {
	file, err := folderfile.Read(dir)
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	given := map[string]bool{}
	visitGiven(cmd, func(name string, _ *recordedValue) { given[name] = true })
	for _, flag := range file.Flags[cmd.Name()] {
		if given[flag.Name] {
			continue
		}
		if flag.Name == "connector" && !filepath.IsAbs(flag.Value) {
			flag.Value = filepath.Join(dir, flag.Value)
		}
		if err := cmd.Flags().Set(flag.Name, flag.Value); err != nil {
			return nil, usagef("%s: line %d: %w", file.Path, flag.Line, err)
		}
	}
	if err := refuseRepeats(cmd); err != nil {
		return nil, usagef("%s: %w", file.Path, err)
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return nil, usagef("with %s: %w", file.Path, err)
	}
	return file, nil
}

// suggestEntries prints the entries that would accept some findings, if there are any.
func suggestEntries(out output.Renderer, file *folderfile.File, condition string, findings []folderfile.Finding) {
	if len(findings) > 0 {
		suggest(out, fmt.Sprintf("%s, add this under accept in %s, with the reason:", condition, file.Path), folderfile.ToPaste(findings)...)
	}
}

// warnUnmatched reports an entry that accepts nothing, since it would let a later finding by unseen.
func warnUnmatched(out output.Renderer, file *folderfile.File, e folderfile.Entry) {
	out.Warning(file.Path, "ACCEPT_UNMATCHED", fmt.Sprintf("the entry on line %d, for %s %s, matches nothing", e.Line, e.Rule, e.Path), "delete it")
}
