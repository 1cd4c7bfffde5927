package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
)

const pageSize = 1000

// collect calls list for one page after another, and returns the items, up to limit unless that is 0.
// pageToken points to that field of req.
func collect[Request, Item any, Reply interface{ GetNextPageToken() string }](
	ctx context.Context, list func(context.Context, Request, ...grpc.CallOption) (Reply, error),
	req Request, pageToken *string, itemsOf func(Reply) []Item, limit uint,
) (all []Item, _ error) {
	for {
		reply, err := list(ctx, req)
		all = append(all, itemsOf(reply)...)
		if limit > 0 && uint(len(all)) >= limit {
			return all[:limit], nil
		}
		*pageToken = reply.GetNextPageToken()
		if *pageToken == "" || err != nil {
			return all, err
		}
	}
}

// printList prints a table under its header, or a line that says there is nothing.
func printList[Item any](out output.Renderer, items []Item, nothing, header string, row func(Item) []string) {
	if len(items) == 0 {
		out.Notes().Line(output.Faint, "%s", nothing)
		return
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	out.Text().Table(strings.Fields(header), rows)
}

func formatTime(t *timestamppb.Timestamp) string { return t.AsTime().Format(time.RFC3339) }

func listCommand(a *app) *cobra.Command {
	req := &pb.ListStreamsRequest{PageSize: pageSize}
	cmd := &cobra.Command{
		Use:     "list [PREFIX]",
		Short:   "List streams",
		Example: "  registry list\n  registry list sales. --label team=sales",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.conn.open(); err != nil {
				return err
			}
			req.Prefix = strings.Join(args, "")
			streams, err := collect(cmd.Context(), a.conn.api().ListStreams, req, &req.PageToken, (*pb.ListStreamsResponse).GetStreams, 0)
			if err == nil {
				printStreams(a.out, &pb.ListStreamsResponse{Streams: streams}, streams...)
			}
			return err
		},
	}
	cmd.Flags().Var(labelsValue(&req.Labels), "label", "only streams with this label")
	cmd.Flags().BoolVar(&req.ShowDeleted, "deleted", false, "deleted streams too")
	return cmd
}

func describeLabels(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, " ")
}

func limitFlag(cmd *cobra.Command, limit *uint) {
	cmd.Flags().UintVarP(limit, "limit", "n", 0, "show only the newest `N`")
}

func logCommand(a *app) *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:     "log REF",
		Short:   "List a branch's versions, newest first",
		Example: "  registry log orders\n  registry log orders@dev -n 5",
	}
	limitFlag(cmd, &limit)
	return onRef(&a.conn, cmd, a.conn.branchRef, func(ctx context.Context, ref client.Ref) error {
		req := &pb.ListVersionsRequest{Stream: ref.Stream, Branch: ref.Branch, NewestFirst: true, PageSize: pageSize}
		versions, err := collect(ctx, a.conn.api().ListVersions, req, &req.PageToken, (*pb.ListVersionsResponse).GetVersions, limit)
		if err != nil {
			return err
		}
		a.out.Message(&pb.ListVersionsResponse{Versions: versions})
		printList(a.out, versions, "no versions", "VERSION EPOCH SCHEMA TIME AUTHOR CHANGE", func(v *pb.Version) []string {
			change := describeEvent(v.GetOrigin(), v)
			if v.GetRetracted() {
				change = "[retracted] " + change
			}
			return []string{
				fmt.Sprint(v.GetNumber()), fmt.Sprint(v.GetEpoch()), fmt.Sprint(v.GetSchemaId()), formatTime(v.GetCreateTime()), v.GetAuthor(), change,
			}
		})
		return nil
	})
}

func eventsCommand(a *app) *cobra.Command {
	var limit uint
	req := &pb.ListEventsRequest{NewestFirst: true, PageSize: pageSize}
	cmd := &cobra.Command{
		Use:     "events [REF]",
		Short:   "List who changed what, when and why, newest first",
		Example: "  registry events -n 20\n  registry events 'sales.*@master'\n  registry events --since 7d --kind branch-reset --author ann",
	}
	limitFlag(cmd, &limit)
	auditFlags(cmd, req)
	return a.conn.onOptionalRef(cmd, func(ctx context.Context, ref client.Ref) error {
		req.Stream, req.Branch = ref.Stream, ref.Branch
		events, err := collect(ctx, a.conn.api().ListEvents, req, &req.PageToken, (*pb.ListEventsResponse).GetEvents, limit)
		if err != nil {
			return err
		}
		a.out.Message(&pb.ListEventsResponse{Events: events})
		printList(a.out, events, "no events", "TIME REF AUTHOR CHANGE", eventRow)
		return nil
	})
}

func eventRow(e *pb.Event) []string {
	ref := branchOf(e)
	ref.Number = e.GetVersionNumber()
	change := describeEvent(e.GetKind(), e)
	if e.GetReplayRequired() {
		change = "[replay] " + change
	}
	return []string{formatTime(e.GetCreateTime()), ref.String(), e.GetAuthor(), change}
}
