package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
)

// A plan is what a command knows of one change of its batch.
type plan struct {
	ref client.Ref
	// file is nil if the change comes from a pattern.
	file *schemaFile
	// item and result are nil if the file is invalid.
	item   *pb.BatchItem
	result *pb.BatchResult
	// fate is set if the batch stopped part of the way, and says whether the change is stored.
	fate string
}

// readPlans reads a folder's schema files.
func (a *app) readPlans(dir string, options applyOptions) ([]*plan, error) {
	paths, skipped, err := schemaFilesIn(dir, options.recursive)
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	a.warnSkipped(skipped)
	if len(paths) == 0 {
		return nil, usagef("%s holds no .json, .yaml or .yml file", dir)
	}
	plans := make([]*plan, len(paths))
	pathOf := map[string]string{}
	for i, path := range paths {
		stream := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if err := registry.CheckStreamName(stream); err != nil {
			return nil, usagef("%s: %w", path, err)
		}
		if twin, taken := pathOf[stream]; taken {
			return nil, usagef("%s and %s both describe the stream %s", twin, path, stream)
		}
		pathOf[stream] = path
		plans[i] = &plan{ref: client.Ref{Stream: stream, Branch: options.branch}}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range plans {
		group.Go(func() (err error) {
			p.file, err = a.inspect(paths[i])
			return err
		})
	}
	return plans, group.Wait()
}

// A skippedPath may hold a schema that apply does not read.
type skippedPath struct{ path, why, remedy string }

// schemaFilesIn returns the schema files in a folder, and those that it passes over. Hidden files and
// folders are neither.
func schemaFilesIn(dir string, recursive bool) (paths []string, skipped []skippedPath, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch nested := filepath.Dir(name) != "."; {
		case err != nil && (recursive || name == "."):
			return fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err))
		case err != nil || name == ".":
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), ".") || entry.IsDir():
		case entry.Type() == fs.ModeSymlink && isFolder(path):
			skipped = append(skipped, skippedPath{path, "this link to a folder was skipped", "apply that folder itself"})
		case !hasSchemaExtension(name):
		case nested && !recursive:
			skipped = append(skipped, skippedPath{path, "this file was skipped, since it is in a subfolder", "add --recursive"})
		default:
			paths = append(paths, path)
		}
		return nil
	})
	return paths, skipped, err
}

func (a *app) warnSkipped(skipped []skippedPath) {
	const most = 50
	for _, s := range skipped[:min(len(skipped), most)] {
		a.warn(s.path, "FILE_SKIPPED", s.why, s.remedy)
	}
	if more := len(skipped) - most; more > 0 {
		a.warn("", "FILE_SKIPPED", text.Count(more, "more file")+" were skipped", skipped[most].remedy)
	}
}
