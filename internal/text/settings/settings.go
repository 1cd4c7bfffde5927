// Package settings reads a file of settings strictly. Its messages give a place and quote
// nothing, since a secret may have been pasted anywhere.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// quotation finds the file's text in a parser's message, where it could be part of a pasted secret.
var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.){2,}"|'[^' ]{2,}'`)

// A File reads the parts of one file, and keeps the first fault.
type File struct {
	path string
	err  error
}

// Open parses a file of JSON or YAML, and returns its root too.
func Open(path string) (*File, *document.Node, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	return Parse(path, content)
}

// Parse is [Open] for a file that has been read.
func Parse(path string, content []byte) (*File, *document.Node, error) {
	root, damage := document.Read(content)
	if damage != nil {
		damage.Message = quotation.ReplaceAllString(damage.Message, "…")
		return nil, nil, fmt.Errorf("%s: %w", path, damage)
	}
	return &File{path: path}, root, nil
}

// Err returns the first fault.
func (f *File) Err() error { return f.err }

// Fail records a fault at a value.
func (f *File) Fail(at *document.Node, format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%s: %w", f.path, &document.Error{At: at.At, Message: fmt.Sprintf(format, args...)})
	}
}

// Object checks that a value is an object with only known members.
func (f *File) Object(node *document.Node, known ...string) {
	members := "the members here are " + strings.Join(known, ", ")
	if node.Kind != document.Object {
		f.Fail(node, "expected an object, not %s; %s", node.Kind, members)
		return
	}
	for _, member := range node.Children {
		if !slices.Contains(known, member.Name) {
			f.Fail(&member, "this member is not known; %s", text.DidYouMean(member.Name, slices.Values(known), members))
		}
	}
}

// Required returns a member, or a null in place of one that is missing.
func (f *File) Required(object *document.Node, name string) *document.Node {
	member := object.Member(name)
	if member == nil {
		f.Fail(object, "%s is missing", name)
	}
	return cmp.Or(member, &document.Node{})
}

// Optional returns the text of a member, or a fallback if it is missing.
func (f *File) Optional(object *document.Node, name, fallback string) string {
	if member := object.Member(name); member != nil {
		return f.Text(member)
	}
	return fallback
}

// List returns the items of a required member. A single item needs no list around it.
func (f *File) List(object *document.Node, name string) []document.Node {
	member := f.Required(object, name)
	items := member.Items()
	if len(items) == 0 {
		f.Fail(member, "%s is empty", name)
	}
	return items
}

// Texts is [File.List] for items that are text.
func (f *File) Texts(object *document.Node, name string) []string {
	var texts []string
	for _, item := range f.List(object, name) {
		texts = append(texts, f.Text(&item))
	}
	return texts
}

// Text returns a value that must be text.
func (f *File) Text(node *document.Node) string {
	value, _ := node.AsString()
	if value == "" || value != strings.TrimSpace(value) {
		f.Fail(node, "expected text that is not empty, with no space before or after it")
	}
	return value
}

// Secret returns the content of the file that a value names.
func (f *File) Secret(name *document.Node) string {
	path := f.Text(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(f.path), path)
	}
	content, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		f.Fail(name, "the secret's file cannot be read: %v", failure.Err)
	}
	secret, damage := document.Text(content)
	secret = strings.TrimSpace(secret)
	if damage != nil || secret == "" || strings.ContainsAny(secret, "\r\n") {
		f.Fail(name, "the secret's file must hold one line of text")
	}
	return secret
}
