package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

func streamCommand(a *app) *cobra.Command {
	cmd := parentCommand("stream", "Create, show, change, delete and undelete streams",
		streamCreateCommand(a), streamShowCommand(a), streamSetCommand(a), streamDeleteCommand(a), streamUndeleteCommand(a))
	cmd.SuggestFor = []string{"create", "delete", "undelete"}
	return cmd
}

// printStreams prints a reply that holds streams.
func printStreams(out output.Renderer, reply proto.Message, streams ...*pb.Stream) {
	out.Message(reply)
	printList(out, streams, "no streams", "STREAM DEFAULT UPDATED LABELS DESCRIPTION", func(s *pb.Stream) []string {
		return []string{markDeleted(s.GetName(), s.GetDeleteTime() != nil), s.GetDefaultBranch(), formatTime(s.GetUpdateTime()), describeLabels(s.GetLabels()), s.GetDescription()}
	})
}

func markDeleted(name string, deleted bool) string {
	if deleted {
		return name + " (deleted)"
	}
	return name
}

func streamCreateCommand(a *app) *cobra.Command {
	var (
		req  pb.CreateStreamRequest
		mode compat.Mode
	)
	cmd := &cobra.Command{
		Use:     "create STREAM[@BRANCH] FILE",
		Short:   "Create a stream; BRANCH names its default branch",
		Example: "  registry stream create orders orders.json --label team=sales\n  registry stream create clicks@main clicks.yaml --mode FULL",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, file, err := a.branchAndFile(args)
			if err != nil {
				return err
			}
			req.Stream = ref.Stream
			req.Branch = ref.Branch
			req.Mode = wire.Mode(mode)
			req.Body = &pb.CreateStreamRequest_Schema{Schema: file.Schema.Proto()}
			reply, err := a.conn.api().CreateStream(cmd.Context(), &req)
			if err != nil {
				return printRefusal(a.out, err, ref.String(), file)
			}
			printReply(a.out, reply, file, "%s: created (schema id %d)", branchOf(reply.GetVersion()), reply.GetVersion().GetSchemaId())
			return nil
		},
	}
	modeFlag(cmd, &mode, "the mode (default BACKWARD_TRANSITIVE)")
	cmd.Flags().StringVar(&req.Description, "description", "", "`TEXT` that says what the stream is")
	cmd.Flags().Var(labelsValue(&req.Labels), "label", "a label")
	messageFlag(cmd, &req.Message)
	return cmd
}

func streamShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "show STREAM", Short: "Show a stream's settings, and its default branch's place", Example: "  registry stream show orders"}
	return onRef(&a.conn, cmd, a.conn.streamName, func(ctx context.Context, stream string) error {
		reply, err := a.conn.api().GetStream(ctx, &pb.GetStreamRequest{Stream: stream, ShowDeleted: true})
		if err != nil {
			return err
		}
		printStreams(a.out, reply, reply.GetStream())
		if place := reply.GetPlace(); place != nil {
			a.out.Text().Blank()
			a.out.Text().Line(output.Plain, "place: %s", wire.FromPlace(place))
		}
		return nil
	})
}

func streamSetCommand(a *app) *cobra.Command {
	var (
		req     = &pb.UpdateStreamRequest{UpdateMask: &fieldmaskpb.FieldMask{}}
		dropped []string
	)
	cmd := &cobra.Command{
		Use:     "set STREAM",
		Short:   "Change a stream's description or labels",
		Example: "  registry stream set orders --description 'Every order' --label tier=1 --remove-label draft",
	}
	cmd.Flags().StringVar(&req.Description, "description", "", "`TEXT` that says what the stream is")
	cmd.Flags().Var(labelsValue(&req.Labels), "label", "a label to add or change")
	cmd.Flags().StringArrayVar(&dropped, "remove-label", nil, "the `KEY` of a label to remove")
	cmd.MarkFlagsOneRequired("description", "label", "remove-label")
	return onRef(&a.conn, cmd, a.conn.streamName, func(ctx context.Context, stream string) error {
		req.Stream = stream
		if cmd.Flags().Changed("description") {
			req.UpdateMask.Paths = append(req.UpdateMask.Paths, "description")
		}
		for _, key := range dropped {
			if _, set := req.GetLabels()[key]; set {
				return usagef("the label %s is given to both --label and --remove-label", text.Quote(key))
			}
		}
		for _, key := range slices.AppendSeq(dropped, maps.Keys(req.GetLabels())) {
			req.UpdateMask.Paths = append(req.UpdateMask.Paths, "labels."+key)
		}
		reply, err := a.conn.api().UpdateStream(ctx, req)
		if err == nil {
			printStreams(a.out, reply, reply.GetStream())
		}
		return err
	})
}

func streamDeleteCommand(a *app) *cobra.Command {
	var (
		req     pb.DeleteStreamRequest
		propose bool
	)
	cmd := &cobra.Command{Use: "delete STREAM", Short: "Hide a stream; its name stays taken", Example: "  registry stream delete clicks --reason Unused"}
	proposeFlag(cmd, &propose, &req.Reason)
	return onRef(&a.conn, cmd, a.conn.streamName, func(ctx context.Context, stream string) error {
		req.Stream = stream
		if propose {
			return a.propose(ctx, client.Ref{Stream: stream}, nil, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_DeleteStream{DeleteStream: &req}})
		}
		reply, err := a.conn.api().DeleteStream(ctx, &req)
		if err == nil {
			printReply(a.out, reply, nil, "%s: deleted; to undo: %s", stream, commandLine(a.command, "stream undelete "+stream, "reason"))
		}
		return printRefusal(a.out, err, stream, nil)
	})
}

func streamUndeleteCommand(a *app) *cobra.Command {
	var reason string
	cmd := &cobra.Command{Use: "undelete STREAM", Short: "Bring a deleted stream back", Example: "  registry stream undelete clicks"}
	reasonFlag(cmd, &reason)
	return onRef(&a.conn, cmd, a.conn.streamName, func(ctx context.Context, stream string) error {
		reply, err := a.conn.api().UndeleteStream(ctx, &pb.UndeleteStreamRequest{Stream: stream, Reason: reason})
		if err == nil {
			printReply(a.out, reply, nil, "%s: undeleted", stream)
		}
		return err
	})
}
