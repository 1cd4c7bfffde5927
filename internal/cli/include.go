package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/text/document"
)

// readIncluded reads the files of --include, apart from the one that is converted. Together they may
// be as large as one file.
func (a *app) readIncluded(paths []string, main string) (files []convert.Included, err error) {
	mainInfo, _ := os.Stat(main)
	size := 0
	for _, path := range paths {
		names := []string{path}
		if isFolder(path) {
			if names, err = avroFilesIn(path); err != nil {
				return nil, &exitError{exitUsage, err}
			}
		}
		if len(names) == 0 {
			return nil, usagef("%s holds no .avsc file", path)
		}
		for _, name := range names {
			if info, err := os.Stat(name); err == nil && mainInfo != nil && os.SameFile(info, mainInfo) {
				continue
			}
			content, _, err := a.readDocument(name)
			if err != nil {
				return nil, err
			}
			size += len(content)
			if size > document.MaxBytes {
				return nil, usagef("the included files are larger than %d MiB; name only those that are needed", document.MaxBytes>>20)
			}
			files = append(files, convert.Included{Name: name, Text: content})
		}
	}
	return files, nil
}

// avroFilesIn returns the .avsc files in a folder and its subfolders, without the hidden ones.
func avroFilesIn(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".avsc"):
			paths = append(paths, filepath.Join(dir, name))
		}
		return nil
	})
	return paths, err
}
