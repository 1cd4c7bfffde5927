package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// A spool is a temporary file with no name, so that even a killed process leaves nothing behind.
type spool struct{ *os.File }

func newSpool(dir string) (spool, error) {
	file, err := os.CreateTemp(dir, ".registry-")
	if err == nil {
		_ = os.Remove(file.Name()) // Windows refuses, and discard then does it
	}
	return spool{file}, err
}

func (s spool) discard() {
	_ = s.Close()
	_ = os.Remove(s.Name())
}

// saveAs replaces a file with the spool's content, whole and on disk. A kill during this last copy
// leaves PATH.partial, which the next call replaces.
func (s spool) saveAs(path string) error {
	partial := path + ".partial"
	if err := os.Remove(partial); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := s.Seek(0, io.SeekStart); err != nil {
		return err
	}
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	_, err = io.Copy(file, s.File)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
