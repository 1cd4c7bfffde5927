package cli

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/pgurl"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/pull/confluent"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/pipeline/pull/postgres"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

type pullOptions struct {
	tables, excluded                   []string
	renames                            []pull.Rename
	connectorFile, publication, prefix string
	upstream                           upstreamFlags
	cdc                                schema.CDC
	strict, acceptExisting             bool
}

func pullCommand(a *app) *cobra.Command {
	var options pullOptions
	cmd := &cobra.Command{
		Use:   "pull postgres://...|https://... DIR",
		Short: "Write a schema file for each table of a database or topic of another registry, ready for apply",
		Long: `Write schema files that are ready for apply. What people have added to a file is kept.

From a Postgres database, write SCHEMA.TABLE.json for each table, and warn of the settings that would
keep a table's changes from reaching a stream whole. With --connector, write TOPIC.json as that
Debezium connector sends it. It reads only the catalog, and needs no privilege.
Give the password in $PGPASSWORD, where other users of the machine cannot see it.

From a Confluent-compatible registry, write TOPIC.json from the latest Avro under TOPIC-value and
TOPIC-key, and warn of each subject that is skipped. A user and password in the URL are sent as basic
authentication.

DIR/.registry.yaml may hold flags, and accept single findings. It needs no server, but with --strict
it asks one which streams have consumers.`,
		Example: `  registry pull postgres://app@localhost/shop schemas
  registry pull "$DATABASE_URL" schemas --connector connector.json --deletion-field __deleted --ordering-field __ts_ns --strict
  registry pull https://schema-registry:8081 schemas --table 'shop.*'`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			location, dir := args[0], args[1]
			if !pgurl.Is(location) && !upstream.IsURL(location) || strings.Contains(dir, "://") {
				return usagef("give a postgres://, https:// or http:// URL, and then a folder") // either argument may hold a password
			}
			file, err := readSettings(cmd, dir)
			if err != nil {
				return err
			}
			connector, err := pullConnector(a, options)
			if err != nil {
				return err
			}
			source, err := pullSource(a, cmd, location, connector, options)
			if err != nil {
				return err
			}
			return runPull(cmd.Context(), a, source, connector, pullFolder(a, dir, options), newPullEntries(file, options.acceptExisting), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.connectorFile, "connector", "", "write what the Debezium connector with the settings in this `FILE` sends, given as JSON or properties")
	flags.StringVar(&options.publication, "publication", "", "only the tables and columns of the publication with this `NAME`")
	flags.StringArrayVar(&options.tables, "table", nil, "only the tables that match this `PATTERN`, as SCHEMA.TABLE or TABLE, or the topics that do")
	flags.StringArrayVar(&options.excluded, "exclude", nil, "leave out the tables or topics that match this `PATTERN`")
	flags.Var(funcValue{form: "TABLE.OLD=NEW", isList: true, set: func(declared string) error {
		rename, err := pull.ParseRename(declared)
		options.renames = append(options.renames, rename)
		return err
	}}, "rename", "declare that a column was renamed, so that it keeps its records' values and its tags")
	flags.BoolVar(&options.acceptExisting, "accept-existing", false, "write an entry into DIR/.registry.yaml for each of today's findings about the source")
	flags.StringVar(&options.prefix, "prefix", "", "start each stream's name with this `TEXT`, as Debezium's topic.prefix does")
	flags.StringVar(&options.cdc.DeletionFieldName, "deletion-field", "", "CDC's deletion `FIELD`, which is added where a table lacks it")
	flags.StringVar(&options.cdc.OrderingFieldName, "ordering-field", "", "CDC's ordering `FIELD`, likewise")
	flags.BoolVar(&options.strict, "strict", false, "exit with 1 if there is a finding about the source, such as a skipped subject")
	options.upstream.add(cmd)
	cmd.MarkFlagsRequiredTogether("deletion-field", "ordering-field")
	cmd.MarkFlagsMutuallyExclusive("connector", "publication")
	cmd.MarkFlagsMutuallyExclusive("connector", "prefix")
	return cmd
}

// pullConnector reads the connector's file, or assumes the default settings.
func pullConnector(a *app, options pullOptions) (*debezium.Connector, error) {
	if options.connectorFile == "" {
		return debezium.Assume(options.publication), nil
	}
	content, name, err := a.files.readDocument(options.connectorFile)
	if err != nil {
		return nil, err
	}
	connector, err := debezium.Read(content)
	if err != nil {
		return nil, usagef("%s: %w", name, err)
	}
	return connector, nil
}

// pullSource returns the source at a URL. No error repeats the URL, which may hold a password.
func pullSource(a *app, cmd *cobra.Command, location string, connector *debezium.Connector, options pullOptions) (pull.Source, error) {
	switch isDatabase := pgurl.Is(location); {
	case isDatabase && cmd.Flags().Changed("upstream-ca"):
		return nil, usagef("--upstream-ca is for another registry; give a database's authorities as sslrootcert in its URL")
	case isDatabase:
		return postgres.Source{URL: location, Options: postgres.Options{Connector: connector, Tables: options.tables, Excluded: options.excluded}, Timeout: a.conn.timeout}, nil
	case options.publication != "" || options.connectorFile != "":
		return nil, usagef("--connector and --publication are for a database; pick a registry's topics with --table")
	}
	other, user, err := options.upstream.open(location)
	if err != nil {
		return nil, err
	}
	return confluent.Source{Caller: other.AsUser(user), Patterns: options.tables, Excluded: options.excluded, Timeout: a.conn.timeout}, nil
}

func pullFolder(a *app, dir string, options pullOptions) pull.Folder {
	folder := pull.Folder{Dir: dir, Prefix: options.prefix, Strict: options.strict, Renames: options.renames, CheckStreamName: argument.StreamName}
	if options.cdc != (schema.CDC{}) {
		folder.CDC = &options.cdc
	}
	folder.ReadSchema = func(path string) (*schema.Schema, error) {
		file, err := a.readSchema(path)
		if err != nil {
			return nil, err
		}
		return file.Schema, nil
	}
	return folder
}

func runPull(ctx context.Context, a *app, source pull.Source, connector *debezium.Connector, folder pull.Folder, entries *pullEntries, options pullOptions) error {
	folder.Accepts = entries.accepts
	items, skipped, err := source.Read(ctx)
	if err != nil {
		return err
	}
	files, err := folder.Plan(source, items)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder.Dir, 0o777); err != nil {
		return &exitError{exitUsage, err}
	}
	statuses := map[pull.Status]int{}
	for _, file := range files {
		statuses[file.Status]++
		if file.Status == pull.Created || file.Status == pull.Changed {
			if err := file.Write(); err != nil {
				return err
			}
		}
	}
	orphans, err := findOrphans(ctx, a, source, folder, files, cmp.Or(connector.Prefix, options.prefix))
	if err != nil {
		return err
	}

	reported := slices.Concat(files, orphans)
	if findings := folder.Unaccepted("", connector.Findings); len(findings) > 0 {
		reported = slices.Insert(reported, 0, pull.File{Path: options.connectorFile, Status: pull.Unchanged, Result: pull.Result{Findings: findings}})
	}
	skipped = folder.Unaccepted("", skipped)
	if err := entries.save(a.out); err != nil {
		return err
	}
	printPulled(a.out, reported, skipped)
	entries.warnUnmatched(a.out, files, len(options.tables) > 0)
	if options.strict {
		suggestEntries(a.out, entries.file, "If a finding is mended in a way that a pull cannot see, or does no harm", entries.open)
	}
	faults := pull.Faults(skipped)
	for _, file := range reported {
		faults += pull.Faults(file.Findings)
	}
	a.out.Summary("%s: %d written, %d unchanged; %s about the source", text.Count(len(files), source.Noun()),
		statuses[pull.Created]+statuses[pull.Changed], statuses[pull.Unchanged]+statuses[pull.HeldBack], text.Count(faults, "finding"))
	return refusedUnless(!options.strict || faults == 0)
}

// findOrphans returns the streams whose items have gone. A strict pull asks the registry for those that have
// consumers. If such a stream has no file, only the prefix can show that it is one of the source's.
func findOrphans(ctx context.Context, a *app, source pull.Source, folder pull.Folder, files []pull.File, prefix string) ([]pull.File, error) {
	paths, _, err := schemaFilesIn(folder.Dir, false)
	if err != nil || !folder.Strict {
		return folder.Orphans(source, files, paths, nil), err
	}
	hasFile := map[string]bool{}
	for _, path := range paths {
		hasFile[streamOfFile(path)] = true
	}
	readers := declaredConsumers(ctx, a)
	maps.DeleteFunc(readers, func(stream, _ string) bool {
		return !hasFile[stream] && (prefix == "" || !strings.HasPrefix(stream, pull.Separated(prefix)))
	})
	return folder.Orphans(source, files, paths, readers), nil
}
