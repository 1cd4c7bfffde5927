package cli

import (
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

func getCommand(a *app) *cobra.Command {
	var (
		id    int32
		stale bool
		at    *timestamppb.Timestamp
	)
	cmd := &cobra.Command{
		Use:               "get {REF | --id N}",
		Short:             "Print a schema, in the format's own JSON",
		Example:           "  registry get orders > orders.json\n  registry get orders@dev:3\n  registry get orders --at 2026-03-01\n  registry get --id 42",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.conn.completeRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) == 1) == cmd.Flags().Changed("id") {
				return usagef("give a ref or --id")
			}
			asJSON := a.out.NeedsSchemaText()
			if len(args) == 0 {
				if err := a.conn.open(); err != nil {
					return err
				}
				reply, err := a.conn.api().GetSchema(cmd.Context(), &pb.GetSchemaRequest{SchemaId: id, AsJson: asJSON})
				return printSchema(a.out, reply, reply.GetSchemaJson(), err)
			}
			ref, err := a.conn.versionRef(args[0])
			if err != nil {
				return err
			}
			if at != nil && ref.Number != 0 {
				return usagef("%s names a version, and --at takes a branch", ref)
			}
			reply, err := a.conn.api().GetVersion(cmd.Context(), &pb.GetVersionRequest{
				Stream: ref.Stream, Branch: ref.Branch, Number: ref.Number, AllowStale: stale, AsJson: asJSON, AtTime: at,
			})
			if at != nil && err == nil {
				ref.Number = reply.GetVersion().GetNumber()
				a.stderr.Line(output.Faint, "%s was the head at %s", ref, formatTime(at))
			}
			if reply.GetVersion().GetRetracted() {
				a.stderr.Line(output.Yellow, "%s was retracted", ref)
			}
			return printSchema(a.out, reply, reply.GetVersion().GetSchemaJson(), err)
		},
	}
	cmd.Flags().Int32Var(&id, "id", 0, "get the schema with the id `N`")
	cmd.Flags().BoolVar(&stale, "allow-stale", false, "accept a head from the server's memory, even while its database is down")
	cmd.Flags().Var(timeValue(&at), "at", "get the head as it was at this time: RFC 3339, a date, or how long ago, such as 24h or 7d")
	cmd.MarkFlagsMutuallyExclusive("at", "id")
	cmd.MarkFlagsMutuallyExclusive("at", "allow-stale")
	return cmd
}

func printSchema(out output.Renderer, reply proto.Message, schemaJSON string, err error) error {
	if err == nil {
		out.Message(reply)
		out.Text().Document([]byte(schemaJSON))
	}
	return err
}

func diffCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "diff A B",
		Short:             "Show what differs between two refs or files",
		Example:           "  registry diff orders orders@dev\n  registry diff orders:1 orders.json\n  registry diff 'sales.*@master' 'sales.*@staging'",
		Args:              arguments(2, 2),
		ValidArgsFunction: a.conn.completeRefThenFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !isFile(args[0]) && !isFile(args[1]) && text.IsPattern(args[0]+args[1]) {
				return diffBranches(cmd.Context(), a, args[0], args[1])
			}
			before, err := a.versionAt(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			after, err := a.versionAt(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			changes := wire.Changes(compat.Diff(before.Schema, after.Schema))
			a.out.Message(&pb.DiffVersionsResponse{Changes: changes})
			a.out.Text().Changes(changes, 0)
			if len(changes) == 0 {
				a.out.Text().Line(output.Faint, "no differences")
			}
			return nil
		},
	}
}
