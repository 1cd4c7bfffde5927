package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic/rekey"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/pipeline/worker"
	"github.com/streamschema/registry/internal/registry/argument"
)

type rekeyOptions struct {
	rekey.Options
	flags                            topicFlags
	connectURL, connectCA, connector string
}

func topicRekeyCommand(a *app) *cobra.Command {
	var o rekeyOptions
	cmd := &cobra.Command{
		Use:   "rekey STREAM[@BRANCH] --to TOPIC",
		Short: "Move a stream to a new topic, with each row under its new key",
		Long: `Move a stream to a new topic, with each row under its new key. That is how to land a change of key,
to change the partitions or the partitioner, and to mend a topic whose keys are split.

With the producers stopped, it copies the live rows, reads them back, and lands the approved
proposal, or else a plain reset. The old topic is only read. If it is cut short, run it again.

Exit status: 0 moved, or would be; 1 refused; 2 wrong usage; 3 failed, or still being filled.`,
		Example: `  registry topic rekey shop.public.orders --to shop.public.orders.v2 --brokers kafka:9092 \
    --upstream http://schema-registry:8081 --connect http://connect:8083 --connector shop --dry-run`,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.To, "to", "", "the new `TOPIC`, which must not exist")
	flags.Int64Var(&o.Proposal, "proposal", 0, "land the proposal with the id `N`, if the stream has several")
	flags.Int32Var(&o.Partitions, "partitions", 0, "give the new topic `N` partitions (default: as the old one)")
	flags.Var(choice(&o.Partitioner, compat.Partitioners()...), "partitioner", "the producers' hash from now on: murmur2, crc32 or fnv1a (default: as before)")
	flags.StringVar(&o.connectURL, "connect", "", "stop, route and resume the connector through Kafka Connect at this `URL`")
	flags.StringVar(&o.connectCA, "connect-ca", "", "for Kafka Connect, trust the authorities in this PEM `FILE`")
	flags.StringVar(&o.connector, "connector", "", "that connector's `NAME`")
	flags.BoolVar(&o.Snapshot, "snapshot", false, "copy nothing, and have the source fill the new topic")
	flags.StringVar(&o.Reason, "reason", "", "`TEXT` that says why, for a reset that has no proposal")
	dryRunFlag(cmd, &o.DryRun)
	o.flags.add(cmd, "with --snapshot, ask the Postgres database at this `URL` for it, and wait until the topic equals the table")
	_ = cmd.MarkFlagRequired("to") // which fails only for an unknown flag
	cmd.MarkFlagsRequiredTogether("connect", "connector")
	return onRef(&a.conn, cmd, a.conn.branchRef, func(ctx context.Context, ref client.Ref) error {
		if err := argument.Topic("--to", o.To); err != nil {
			return &exitError{exitUsage, err}
		}
		if flags.Changed("partitions") && o.Partitions < 1 || flags.Changed("proposal") && o.Proposal < 1 {
			return usagef("--partitions and --proposal must be 1 or more")
		}
		o.Gate, o.Branch, o.Reason = a.conn.client, ref, cmp.Or(o.Reason, "Move to the topic "+o.To)
		return runRekey(ctx, a, &o)
	})
}

func runRekey(ctx context.Context, a *app, o *rekeyOptions) (err error) {
	if err := o.openConnector(a); err != nil {
		return err
	}
	if o.Pipeline, err = o.flags.open(ctx, a); err != nil {
		return err
	}
	defer o.Close()
	result, err := rekey.Run(ctx, o.Options)
	if err != nil {
		return err
	}
	printRekeyed(a.out, result)
	switch result.Outcome {
	case rekey.Refused:
		return errRefused
	case rekey.Filling:
		return exitWith(exitFailed)
	default:
		return nil
	}
}

func (o *rekeyOptions) openConnector(a *app) error {
	if o.connectURL == "" {
		return nil
	}
	if !upstream.IsURL(o.connectURL) {
		return usagef("--connect takes an http:// or https:// URL")
	}
	flags := upstreamFlags{caFile: o.connectCA, allowCleartext: o.flags.upstream.allowCleartext}
	api, user, err := flags.open(o.connectURL)
	if err != nil {
		return errors.Join(usagef("--connect cannot be used"), err)
	}
	o.Connector = &worker.Connector{Name: o.connector, URL: api.URL, User: user, Transport: api.Transport, Timeout: a.conn.timeout}
	return nil
}
