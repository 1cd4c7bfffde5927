package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/pipeline/topic/verify"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

type verifyOptions struct {
	verify.Options
	flags  topicFlags
	stream string
}

func topicVerifyCommand(a *app) *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify TOPIC",
		Short: "Check that a topic still describes its table",
		Long: `Check that a topic still describes its table: that no key is split between partitions or spelled
in several ways, and that its records are whole and in order. With --source, compare the rows that
it adds up to with those in Postgres. TOPIC may be a pattern, such as 'shop.*'.

It changes nothing, joins no group, and needs a server only for --stream.
Give passwords in $PGPASSWORD and $REGISTRY_SASL_PASSWORD, where other users cannot see them.

Exit status: 0 clean; 1 a finding; 2 wrong usage; 3 something could not be verified.`,
		Example: `  registry topic verify 'shop.*' --brokers kafka:9092 --upstream http://schema-registry:8081
  registry topic verify shop.public.orders --kafka-config client.properties --source postgres://app@db/shop`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return runVerify(cmd.Context(), a, args[0], &o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.stream, "stream", "", "also check the topic against this `REF`'s schema and place, or against a schema file")
	flags.DurationVar(&o.Settle, "settle", 10*time.Second, "how long to wait for any of the rows that differ to catch up")
	flags.StringVar(&o.CDC.DeletionFieldName, "deletion-field", "", "the `FIELD` that marks a delete, if not the stream's or Debezium's")
	flags.StringVar(&o.CDC.OrderingFieldName, "ordering-field", "", "the `FIELD` that consumers order by, likewise")
	o.flags.add(cmd, "also compare the rows with those in the Postgres database at this `URL`")
	return cmd
}

func (o *verifyOptions) check(name string) error {
	switch {
	case text.IsPattern(name) && o.stream+o.flags.table != "":
		return usagef("--stream and --table are for one topic, and not for a pattern")
	case o.Settle < 0:
		return usagef("--settle may not be negative")
	case text.IsPattern(name):
		return nil
	}
	if err := argument.Topic("TOPIC", name); err != nil {
		return &exitError{exitUsage, err}
	}
	return nil
}

func runVerify(ctx context.Context, a *app, name string, o *verifyOptions) (err error) {
	if err := o.check(name); err != nil {
		return err
	}
	if o.Pipeline, err = o.flags.open(ctx, a); err != nil {
		return err
	}
	defer o.Close()
	if err := o.readStream(ctx, a); err != nil {
		return err
	}

	names := []string{name}
	if text.IsPattern(name) {
		if names, err = o.Cluster.Names(ctx, name); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("no topic that this user may see matches %s", text.Quote(name))
	}
	return verifyAll(ctx, a, names, o.Options)
}

func (o *verifyOptions) readStream(ctx context.Context, a *app) error {
	if o.stream == "" {
		return nil
	}
	version, err := a.versionAt(ctx, o.stream)
	if err != nil {
		return err
	}
	if o.Stream = version.Schema; version.Ref.Stream == "" { // a file has no place
		return nil
	}
	found, err := a.conn.api().GetBranch(ctx, &pb.GetBranchRequest{Stream: version.Ref.Stream, Branch: version.Ref.Branch})
	if branch := found.GetBranch(); branch.GetEpoch() == version.Epoch { // which has only its current epoch's
		o.Place = wire.FromPlace(branch.GetPlace())
	}
	return err
}

func verifyAll(ctx context.Context, a *app, names []string, options verify.Options) error {
	counts := map[verify.Status]int{}
	for i, name := range names {
		report := verify.Topic(ctx, name, options)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if i > 0 {
			a.out.Text().Blank()
		}
		printVerified(a.out, report)
		counts[report.Status]++
	}
	if len(names) > 1 {
		a.out.Text().Blank()
		a.out.Summary("%d topics: %d clean, %d with findings, %d not verified", len(names), counts[verify.Clean], counts[verify.Faulty], counts[verify.Unverified])
	}
	switch {
	case counts[verify.Faulty] > 0:
		return errRefused
	case counts[verify.Unverified] > 0:
		return exitWith(exitFailed)
	}
	return nil
}
