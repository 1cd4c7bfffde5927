package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

func consumerCommand(a *app) *cobra.Command {
	return parentCommand("consumer", "Say who reads a branch, so that no change breaks them unseen",
		consumerDeclareCommand(a), consumerListCommand(a), consumerRetireCommand(a))
}

func consumerDeclareCommand(a *app) *cobra.Command {
	var (
		req          pb.DeclareConsumerRequest
		path, reason string
		propose      bool
	)
	cmd := &cobra.Command{
		Use:   "declare NAME REF [--field PATH]... [--schema FILE]",
		Short: "Say what a consumer reads: some fields of the head, all of them, or a schema",
		Long: `Say what a consumer reads: some fields of the head, all of them, or a schema of its own.

The same declaration again writes nothing, so a service can make it whenever it starts.`,
		Example: `  registry consumer declare billing orders --field id --field total --contact '#billing'
  registry consumer declare billing orders --schema reader.json
  registry consumer declare archive orders --refresh`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, err := a.conn.branchRef(args[1])
			if err != nil {
				return err
			}
			req.Stream, req.Branch, req.Name = ref.Stream, ref.Branch, args[0]
			var file *schemaFile
			if path != "" {
				if file, err = a.readSchema(path); err != nil {
					return err
				}
				req.Body = &pb.DeclareConsumerRequest_Schema{Schema: file.Schema.Proto()}
			}
			if propose {
				return a.propose(cmd.Context(), ref, file, &pb.CreateProposalRequest{Reason: reason, Change: &pb.CreateProposalRequest_DeclareConsumer{DeclareConsumer: &req}})
			}
			reply, err := a.conn.api().DeclareConsumer(cmd.Context(), &req)
			if err != nil {
				return printRefusal(a.out, err, ref.String(), file)
			}
			printDeclared(a, reply)
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&req.Fields, "field", nil, "the `PATH` of a field that it reads (default: all)")
	cmd.Flags().StringVar(&path, "schema", "", "the `FILE` with the schema that it reads records with")
	cmd.Flags().StringVar(&req.Contact, "contact", "", "`TEXT` that says how to reach its people")
	cmd.Flags().BoolVar(&req.Refresh, "refresh", false, "declare against the present head and epoch, even if the declaration is the same")
	proposeFlag(cmd, &propose, &reason)
	cmd.MarkFlagsMutuallyExclusive("field", "schema")
	return cmd
}

func printDeclared(a *app, reply *pb.DeclareConsumerResponse) {
	c, outcome := reply.GetConsumer(), "declared"
	if !reply.GetChanged() {
		outcome = "already declared"
	}
	printReply(a.out, reply, nil, "%s: %s is %s, against version %d", branchOf(c), c.GetName(), outcome, c.GetVersion())
	if why := c.GetUnreadable(); why != "" {
		a.stderr.Line(output.Yellow, "it cannot read the head: %s", why)
	}
	if c.GetBehind() {
		a.stderr.Line(output.Yellow, "that is epoch %d, which has ended; once %s has replayed, declare it with --refresh", c.GetEpoch(), c.GetName())
	}
}

func consumerListCommand(a *app) *cobra.Command {
	req := &pb.ListConsumersRequest{PageSize: pageSize}
	cmd := &cobra.Command{
		Use:     "list [REF]",
		Short:   "List consumers, and who has yet to declare against a new epoch",
		Example: "  registry consumer list\n  registry consumer list 'sales.*'\n  registry consumer list orders --field address.city",
	}
	cmd.Flags().StringVar(&req.Field, "field", "", "only those that read the field with this `PATH`")
	return a.conn.onOptionalRef(cmd, func(ctx context.Context, ref client.Ref) error {
		req.Stream, req.Branch = ref.Stream, ref.Branch
		consumers, err := collect(ctx, a.conn.api().ListConsumers, req, &req.PageToken, (*pb.ListConsumersResponse).GetConsumers, 0)
		if err != nil {
			return err
		}
		a.out.Message(&pb.ListConsumersResponse{Consumers: consumers})
		printList(a.out, consumers, "no consumers", "CONSUMER REF EPOCH AGE OWNER CONTACT READS", consumerRow)
		if ref.Stream == "" || isPattern(ref) || req.GetField() != "" {
			return nil
		}
		return printWhoHasMoved(ctx, a, ref, consumers)
	})
}

// printWhoHasMoved says, of a branch that has left a topic, whether that can go.
func printWhoHasMoved(ctx context.Context, a *app, ref client.Ref, consumers []*pb.Consumer) error {
	reply, err := a.conn.api().GetBranch(ctx, &pb.GetBranchRequest{Stream: ref.Stream, Branch: ref.Branch})
	place := wire.FromPlace(reply.GetBranch().GetPlace())
	if errors.Is(err, client.ErrNotFound) || errors.Is(err, client.ErrDenied) || err == nil && place.Former == "" { // the list may be of other branches
		return nil
	}
	if err != nil {
		return err
	}
	var behind []string
	for _, c := range consumers {
		if c.GetBranch() == reply.GetBranch().GetName() && c.GetBehind() {
			behind = append(behind, c.GetName())
		}
	}
	former := strings.Join(place.FormerTopics(), ", ")
	switch notes := a.out.Notes(); {
	case place.IsFilling:
		notes.Line(output.Plain, "%s is being filled, so nobody can move yet; keep %s", place.Topic, former)
	case len(consumers) == 0:
		notes.Line(output.Plain, "no consumer is declared, so find out whether any still reads %s", former)
	case len(behind) > 0:
		notes.Line(output.Plain, "%s must still move to %s; keep %s", strings.Join(behind, ", "), place.Topic, former)
	default:
		notes.Line(output.Plain, "every declared consumer has moved to %s, so %s can go", place.Topic, former)
	}
	return nil
}

func consumerRow(c *pb.Consumer) []string {
	epoch := fmt.Sprint(c.GetEpoch())
	if c.GetBehind() {
		epoch += " (behind: must replay)"
	}
	reads := text.Shorten(strings.Join(c.GetFields(), ", "), 200)
	if c.GetOwnSchema() {
		reads = "its own schema"
	} else if reads == "" {
		reads = fmt.Sprint("all fields of version ", c.GetVersion())
	}
	if c.GetUnreadable() != "" {
		reads = "[cannot read the head] " + reads
	}
	age := text.Age(time.Since(c.GetUpdateTime().AsTime()))
	return []string{c.GetName(), branchOf(c).String(), epoch, age, c.GetOwner(), c.GetContact(), reads}
}

func consumerRetireCommand(a *app) *cobra.Command {
	var (
		req     pb.RetireConsumerRequest
		propose bool
	)
	cmd := &cobra.Command{
		Use:     "retire NAME REF",
		Short:   "End a consumer's declaration",
		Example: "  registry consumer retire billing orders --reason 'Switched off'",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, err := a.conn.branchRef(args[1])
			if err != nil {
				return err
			}
			req.Stream, req.Branch, req.Name = ref.Stream, ref.Branch, args[0]
			if propose {
				return a.propose(cmd.Context(), ref, nil, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_RetireConsumer{RetireConsumer: &req}})
			}
			reply, err := a.conn.api().RetireConsumer(cmd.Context(), &req)
			if err == nil {
				printReply(a.out, reply, nil, "%s: %s is retired", branchOf(reply.GetConsumer()), req.GetName())
			}
			return err
		},
	}
	proposeFlag(cmd, &propose, &req.Reason)
	return cmd
}
