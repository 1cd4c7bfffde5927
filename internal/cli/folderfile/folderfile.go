// Package folderfile reads and writes a schema folder's .registry.yaml, in which a pull request records
// its decisions.
package folderfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/settings"
)

// flagsOf has the flags that the file may give each command. Anyone who can open a pull request can edit
// the file, so none of them says where a token or a password goes, or what is checked against what.
var flagsOf = map[string][]string{
	"pull":  {"connector", "publication", "prefix", "exclude", "deletion-field", "ordering-field"},
	"apply": {"recursive"},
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
	return f, f.parse()
}

func (f *File) parse() error {
	if source, damage := document.Text(f.content); damage == nil && isBlank(source) {
		return nil
	}
	reader, root, err := settings.Parse(f.Path, f.content)
	if err != nil {
		return err
	}
	reader.Object(root, "pull", "apply", "accept")
	for _, section := range root.Children {
		switch {
		case section.Kind == document.Null: // as it is once its last entry is deleted
		case section.Name == "accept":
			for _, item := range section.Items() {
				f.Accept = append(f.Accept, readEntry(reader, &item))
			}
		default:
			f.Flags[section.Name] = readFlags(reader, &section)
		}
	}
	return reader.Err()
}

// isBlank reports whether a text has only comments, as one does whose last entry has been deleted.
func isBlank(source string) bool {
	for line := range strings.Lines(strings.ReplaceAll(source, "\r", "\n")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

func readFlags(reader *settings.File, section *document.Node) (flags []Flag) {
	reader.Object(section, flagsOf[section.Name]...)
	for _, member := range section.Children {
		for _, value := range member.Items() {
			if value.Text == "" || value.Kind == document.Null {
				reader.Fail(&value, "expected the flag's value")
			}
			flags = append(flags, Flag{member.Name, value.Text, value.At.Line})
		}
	}
	return flags
}
