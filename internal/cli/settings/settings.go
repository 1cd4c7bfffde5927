// Package settings reads and writes a schema folder's .registry.yaml, in which a pull request records
// its decisions.
package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// flagsOf has the flags that the file may give each command. Anyone who can open a pull request can edit
// the file, so none of them says where a token or a password goes, or lets a finding through.
var flagsOf = map[string][]string{
	"pull":  {"connector", "publication", "prefix", "table", "exclude", "deletion-field", "ordering-field", "strict"},
	"apply": {"branch", "recursive"},
}

// File is a folder's settings. A folder without the file has none.
type File struct {
	Path   string
	Accept []Entry
	// Flags has those of each command, in the file's order. A list gives one for each item.
	Flags map[string][]Flag

	content []byte
}

// Flag is one value of a command's flag.
type Flag struct {
	Name, Value string
	Line        int32
}

// Read reads the settings of a folder, which need not exist.
func Read(dir string) (*File, error) {
	f := &File{Path: filepath.Join(dir, ".registry.yaml"), Flags: map[string][]Flag{}}
	if _, err := os.Stat(filepath.Join(dir, ".registry.yml")); err == nil {
		return nil, fmt.Errorf("%s has a .registry.yml; the settings go in .registry.yaml", dir)
	}
	file, err := os.Open(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if f.content, err = io.ReadAll(io.LimitReader(file, document.MaxBytes+1)); err != nil {
		return nil, err
	}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return f, nil
}

func (f *File) parse() error {
	if source, damage := document.Text(f.content); damage == nil && isBlank(source) {
		return nil
	}
	root, damage := document.ReadYAML(f.content)
	if damage != nil {
		return damage
	}
	if err := checkObject(root, "pull", "apply", "accept"); err != nil {
		return err
	}
	for _, section := range root.Children {
		read := f.readFlags
		if section.Name == "accept" {
			read = f.readEntries
		}
		if err := read(&section); err != nil {
			return err
		}
	}
	return nil
}

// isBlank reports whether a text has only comments, as one does whose last entry has been deleted.
func isBlank(source string) bool {
	for line := range strings.Lines(source) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

func (f *File) readFlags(section *document.Node) error {
	if err := checkObject(section, flagsOf[section.Name]...); err != nil {
		return err
	}
	for _, member := range section.Children {
		values := []document.Node{member}
		if member.Kind == document.Array {
			values = member.Children
		}
		for _, value := range values {
			if value.Text == "" || value.Kind == document.Null {
				return errAt(&value, "%s needs a value", member.Name)
			}
			f.Flags[section.Name] = append(f.Flags[section.Name], Flag{member.Name, value.Text, value.At.Line})
		}
	}
	return nil
}

// checkObject returns an error unless a value is an object with only known members, or is left empty.
func checkObject(node *document.Node, known ...string) error {
	members := "the members here are " + strings.Join(known, ", ")
	if node.Kind != document.Object && node.Kind != document.Null {
		return errAt(node, "expected an object, not %s; %s", node.Kind, members)
	}
	seen := map[string]bool{}
	for _, member := range node.Children {
		if !slices.Contains(known, member.Name) {
			return errAt(&member, "%s is not known; %s", text.Quote(member.Name), text.DidYouMean(member.Name, slices.Values(known), members))
		}
		if seen[member.Name] {
			return errAt(&member, "%s is given twice", member.Name)
		}
		seen[member.Name] = true
	}
	return nil
}

func errAt(node *document.Node, format string, args ...any) error {
	return &document.Error{At: node.At, Message: fmt.Sprintf(format, args...)}
}
