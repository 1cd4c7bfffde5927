package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/wire"
)

func topicCommand(a *app) *cobra.Command {
	return parentCommand("topic", "Verify a Kafka topic, move a stream to a new one, or say which it has", topicVerifyCommand(a), topicRekeyCommand(a), topicSetCommand(a))
}

func topicSetCommand(a *app) *cobra.Command {
	var (
		req     pb.SetPlaceRequest
		place   compat.Place
		propose bool
	)
	cmd := &cobra.Command{
		Use:   "set STREAM[@BRANCH]",
		Short: "Set a branch's topic, partitions, partitioner or key id",
		Long: `Set a branch's topic, partitions, partitioner or key id.

A writer may fill in what is not known yet. To change what is known moves rows, so it is gated as a
change of key is: it needs --acknowledge and --reason, and starts an epoch.`,
		Example: `  registry topic set orders --topic shop.public.orders --partitions 6 --partitioner murmur2
  registry topic set orders --partitions 12 --acknowledge PARTITIONS_CHANGED --reason 'More consumers'`,
	}
	flags := cmd.Flags()
	flags.StringVar(&place.Topic, "topic", "", "the topic's `NAME`; a default branch starts with the stream's")
	flags.Int32Var(&place.Partitions, "partitions", 0, "the topic has `N` partitions")
	flags.Var(choice(&place.Partitioner, compat.Partitioners()...), "partitioner", "the producers' hash: murmur2 (Java), crc32 (librdkafka) or fnv1a (Sarama)")
	flags.Int32Var(&place.KeyID, "key-id", 0, "the key's schema has the id `N` in the registry behind the proxy")
	flags.BoolVar(&req.Filled, "filled", false, "the snapshot that 'topic rekey --snapshot' waits for has ended, so send consumers to its topic")
	cmd.MarkFlagsOneRequired("topic", "partitions", "partitioner", "key-id", "filled")
	acknowledgeFlag(cmd, &req.Acknowledge, compat.PlaceRules())
	proposeFlag(cmd, &propose, &req.Reason)
	expectedVersionFlag(cmd, &req.ExpectedVersion)
	dryRunFlag(cmd, &req.ValidateOnly)
	return onRef(&a.conn, cmd, a.conn.branchRef, func(ctx context.Context, ref client.Ref) error {
		// The server takes a blank to mean that the member stays, which is not what such a flag asks for.
		if flags.Changed("topic") && place.Topic == "" {
			return usagef("--topic may not be empty")
		}
		if flags.Changed("partitions") && place.Partitions < 1 || flags.Changed("key-id") && place.KeyID < 1 {
			return usagef("--partitions and --key-id must be 1 or more")
		}
		req.Stream, req.Branch, req.Place = ref.Stream, ref.Branch, wire.Place(place)
		if propose {
			return a.propose(ctx, ref, nil, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_SetPlace{SetPlace: &req}})
		}
		return runTopicSet(ctx, a, ref, &req)
	})
}

func runTopicSet(ctx context.Context, a *app, ref client.Ref, req *pb.SetPlaceRequest) error {
	found, err := a.conn.api().GetBranch(ctx, &pb.GetBranchRequest{Stream: ref.Stream, Branch: ref.Branch})
	if err != nil {
		return err
	}
	before := found.GetBranch()
	ref.Branch = before.GetName()
	if req.GetFilled() && before.GetPlace().GetTakesAnySchema() {
		return &exitError{exitRefused, errors.New("the proxy has let every schema through to that topic, so only 'topic rekey' can end its filling; run that again, or move to another topic")}
	}
	if req.GetFilled() {
		req.ExpectedEpoch = before.GetEpoch()
	}
	if len(req.GetAcknowledge()) > 0 {
		req.ExpectedVersion = cmp.Or(req.GetExpectedVersion(), before.GetHeadVersion())
	}
	if req.GetValidateOnly() {
		req.Reason = cmp.Or(req.GetReason(), "dry run")
	}
	reply, err := a.conn.api().SetPlace(ctx, req)
	if refused, ok := errors.AsType[*client.RefusedError](err); ok {
		err = printRefusal(a.out, err, ref.String(), nil)
		command := fmt.Sprintf("topic set %s --expected-version %d", ref, refused.HeadVersion)
		suggestException(a, &pb.CheckSchemaResponse{Findings: wire.Findings(refused.Findings), RequiredApprovals: before.GetRequiredApprovals()}, command, command)
	}
	if err != nil {
		return err
	}
	printPlaceSet(a.out, ref, before, reply, req.GetValidateOnly())
	return nil
}

func printPlaceSet(out output.Renderer, ref client.Ref, before *pb.Branch, reply *pb.SetPlaceResponse, dryRun bool) {
	after, place := reply.GetBranch(), wire.FromPlace(reply.GetBranch().GetPlace())
	has, starts := "has", "starts"
	if dryRun {
		has, starts = "would have", "would start"
	}
	out.Message(reply)
	switch {
	case !reply.GetChanged():
		out.Text().Line(output.Plain, "%s: no change from %s", ref, place)
	case after.GetEpoch() == before.GetEpoch():
		out.Text().Line(output.Plain, "%s: epoch %d %s %s", ref, after.GetEpoch(), has, place)
	default:
		out.Text().Line(output.Plain, "%s: version %d %s epoch %d, with %s", ref, after.GetHeadVersion(), starts, after.GetEpoch(), place)
	}
	out.Findings(output.Report{Findings: wire.FromFindings(reply.GetFindings())})
}
