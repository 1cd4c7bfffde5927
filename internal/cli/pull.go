package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/pgurl"
	"github.com/streamschema/registry/internal/pull"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

type pullOptions struct {
	pull.Options
	prefix string
	cdc    schema.CDC
	strict bool
}

func (a *app) pullCommand() *cobra.Command {
	var options pullOptions
	cmd := &cobra.Command{
		Use:   "pull postgres://... DIR",
		Short: "Write a schema file for each of a database's tables, ready for apply (no server)",
		Long: `Write a file SCHEMA.TABLE.json for each of a Postgres database's tables, ready for apply, and warn of
the settings that would keep a table's changes from reaching a stream whole.

It reads only the catalog, and needs no privilege. What people have added to a file is kept. Give the
password in $PGPASSWORD, where other users of the machine cannot see it.`,
		Example: `  registry pull postgres://app@localhost/shop schemas
  registry pull "$DATABASE_URL" schemas --publication debezium --deletion-field __deleted --ordering-field __lsn --strict`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Neither is repeated, since either may hold a password.
			if !pgurl.Is(args[0]) || strings.Contains(args[1], "://") {
				return usagef("give a postgres:// URL, and then a folder")
			}
			return a.pull(cmd.Context(), args[0], args[1], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Publication, "publication", "", "only the tables and columns of the publication with this `NAME`")
	flags.StringArrayVar(&options.Tables, "table", nil, "only the tables that match this `PATTERN`, as SCHEMA.TABLE or TABLE")
	flags.StringVar(&options.prefix, "prefix", "", "start each stream's name with this `TEXT`, as Debezium's topic.prefix does")
	flags.StringVar(&options.cdc.DeletionFieldName, "deletion-field", "", "CDC's deletion `FIELD`, which is added where a table lacks it")
	flags.StringVar(&options.cdc.OrderingFieldName, "ordering-field", "", "CDC's ordering `FIELD`, likewise")
	flags.BoolVar(&options.strict, "strict", false, "exit with 1 if there is a finding about the source")
	cmd.MarkFlagsRequiredTogether("deletion-field", "ordering-field")
	return cmd
}

// pull works out every file before it writes any.
func (a *app) pull(ctx context.Context, url, dir string, options pullOptions) error {
	limited, cancel := context.WithTimeout(ctx, a.connection.timeout)
	defer cancel()
	tables, err := pull.Postgres(limited, url, options.Options)
	if err != nil {
		return err
	}
	files, err := a.planFiles(tables, dir, options)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return &exitError{exitUsage, err}
	}
	var written, aboutSource int
	for _, file := range files {
		if file.status != fileUnchanged {
			if err := replaceFile(file.path, file.content); err != nil {
				return err
			}
			written++
		}
		var findings schema.Findings
		for _, f := range file.Findings {
			findings = append(findings, f.Finding)
			if f.SQL != "" {
				aboutSource++
			}
		}
		a.printPulled(file.path, file.status, findings)
	}
	if err := a.reportGone(dir, files, options); err != nil {
		return err
	}
	a.printSummary("%s: %d written, %d unchanged; %s about the source",
		text.Count(len(files), "table"), written, len(files)-written, text.Count(aboutSource, "finding"))
	return refusedUnless(!options.strict || aboutSource == 0)
}

func (a *app) printPulled(path string, status fileStatus, findings schema.Findings) {
	reply := &pb.CheckSchemaResponse{Allowed: true, Findings: wire.Findings(findings)}
	if a.format == jsonOutput {
		a.stdout.Message(reply, output.Member{Name: "file", Value: path}, output.Member{Name: "status", Value: string(status)})
		return
	}
	if status == fileUnchanged && len(findings) == 0 {
		return
	}
	a.stdout.Line(output.Plain, "%s: %s", path, status)
	a.printFindings(path, reply)
	if len(findings) > 0 {
		a.stdout.Blank()
	}
}
