package cli

import (
	"errors"
	"log/slog"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
)

const defaultSkippedIDs = 1_000_000

func (a *app) migrateCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:     "migrate",
		Short:   "Create or upgrade the database's tables, as serve does when it starts",
		Example: "  registry migrate --database postgres://owner@db.example.com/registry",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := store.Open(cmd.Context(), database, store.WithLog(slog.New(slog.NewTextHandler(a.stderr.Raw(), nil))))
			if err != nil {
				return err
			}
			a.printResult(map[string]string{"database": s.String()}, "the %s is up to date", s)
			return s.Close()
		},
	}
	databaseFlag(cmd, &database)
	return cmd
}

func (a *app) skipIDsCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:   "skip-ids [N]",
		Short: "Pass over schema ids that a failover may have lost, so that none is issued twice",
		Long: `Pass over the next N schema ids, 1000000 by default.

A standby that lagged does not know the last ids that were issued, though records may carry them.
Run this after promoting one, and before any server reaches it.`,
		Example: "  registry skip-ids --database postgres://registry@db.example.com/registry",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			count := int32(defaultSkippedIDs)
			if len(args) == 1 {
				n, err := strconv.ParseInt(args[0], 10, 32)
				if err != nil || n < 1 {
					return usagef("N must be a positive number of ids, not %s", text.Quote(args[0]))
				}
				count = int32(n)
			}
			s, err := store.OpenExisting(cmd.Context(), database)
			if err != nil {
				return err
			}
			next, err := s.SkipIDs(cmd.Context(), count)
			if err == nil {
				a.printResult(map[string]int32{"nextSchemaId": next}, "skipped %s, so the next is %d", text.Count(count, "schema id"), next)
			}
			return errors.Join(err, s.Close())
		},
	}
	databaseFlag(cmd, &database)
	return cmd
}
