package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/wire"
)

func convertCommand(a *app) *cobra.Command {
	var (
		options convert.Options
		target  = document.Foundry
		keyFile string
		include []string
	)
	cmd := &cobra.Command{
		Use:   "convert FILE [--to FORMAT]",
		Short: "Translate a schema: Avro, Spark, Foundry dataset, Debezium or Iceberg (no server)",
		Example: `  registry convert orders.avsc --to foundry --key id > orders.json
  registry convert value.json --key-file key.json --deletion-field __deleted --ordering-field __ts_ns
  registry get orders | registry convert - --to avro`,
		Args: arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if keyFile != "" {
				if options.KeyFile, _, err = a.files.readDocument(keyFile); err != nil {
					return err
				}
			}
			if options.Include, err = readIncluded(a, include, args[0]); err != nil {
				return err
			}
			return runConvert(a, args[0], options, target)
		},
	}
	flags := cmd.Flags()
	flags.Var(choice(&target, convert.Targets()...), "to", "foundry, foundry-dataset, avro or spark")
	flags.Var(choice(&options.Format, convert.Sources()...), "from", "foundry, foundry-dataset, avro, spark, debezium or iceberg (default: detected)")
	flags.StringSliceVar(&options.Key, "key", nil, "the key's `FIELDS`, in order")
	flags.StringVar(&keyFile, "key-file", "", "take the key from the fields of the schema in this `FILE`, such as Debezium's key")
	flags.StringVar(&options.DeletionField, "deletion-field", "", "CDC's deletion `FIELD`")
	flags.StringVar(&options.OrderingField, "ordering-field", "", "CDC's ordering `FIELD`")
	flags.BoolVar(&options.NoCDC, "no-cdc", false, "leave the source's CDC behind")
	flags.StringArrayVar(&include, "include", nil, "a `FILE` of Avro whose types may be used, or a folder of .avsc files")
	flags.BoolVar(&options.Opaque, "opaque", false, "carry a column that has no counterpart as a string, with a warning")
	cmd.MarkFlagsMutuallyExclusive("key", "key-file")
	cmd.MarkFlagsMutuallyExclusive("no-cdc", "deletion-field")
	cmd.MarkFlagsMutuallyExclusive("no-cdc", "ordering-field")
	return cmd
}

func runConvert(a *app, path string, options convert.Options, target document.Format) error {
	content, name, err := a.files.readDocument(path)
	if err != nil {
		return err
	}
	s, findings := convert.Import(content, options)
	if s != nil {
		if faults := compat.Validate(s); len(faults) > 0 { // which no format could carry
			s, findings = nil, faults
		}
	}
	if s == nil {
		a.out.Message(&pb.CheckSchemaResponse{Findings: wire.Findings(findings)}, output.Member{Name: "file", Value: name})
		a.out.Notes().Line(output.Bold, "%s: cannot be converted", name)
		a.out.ConversionFindings(name, findings)
		return errRefused
	}
	converted, losses, err := convert.Export(s, target)
	if err != nil {
		return err
	}
	findings = append(findings, losses...)
	a.out.Message(&pb.ExportSchemaResponse{Text: string(converted), Findings: wire.Findings(findings)})
	a.out.Text().Document(converted)
	a.out.ConversionFindings(name, findings)
	return nil
}

// readIncluded reads the files of --include, apart from the one that is converted. Together they may
// be as large as one file.
func readIncluded(a *app, paths []string, main string) (files []convert.Included, err error) {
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
			content, _, err := a.files.readDocument(name)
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
