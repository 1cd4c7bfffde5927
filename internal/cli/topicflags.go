package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/pgurl"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/source"
	"github.com/streamschema/registry/internal/pipeline/topic/verify"
)

// topicFlags are those of a command that reads a topic's records, and may compare them with a table.
type topicFlags struct {
	kafka                                      kafkaFlags
	upstream                                   upstreamFlags
	upstreamURL, sourceURL, table, placeholder string
	hasRawKeys                                 bool
}

func (f *topicFlags) add(cmd *cobra.Command, sourceUsage string) {
	flags := cmd.Flags()
	flags.StringVar(&f.upstreamURL, "upstream", "", "the `URL` of the Confluent-compatible registry that has the records' Avro")
	flags.StringVar(&f.sourceURL, "source", "", sourceUsage)
	flags.StringVar(&f.table, "table", "", "the `SCHEMA.TABLE` there, if the topic's name does not end in it")
	flags.StringVar(&f.placeholder, "placeholder", codec.DefaultPlaceholder, "the connector's unavailable.value.placeholder, as `TEXT`")
	flags.BoolVar(&f.hasRawKeys, "raw-keys", false, "take keys as bytes, and look for no schema's id in them")
	bindEnvironment(flags, "upstream")
	f.upstream.add(cmd)
	f.kafka.add(cmd)
}

func (f *topicFlags) open(ctx context.Context, a *app) (p verify.Pipeline, err error) {
	switch {
	case f.sourceURL != "" && !pgurl.Is(f.sourceURL):
		return p, usagef("--source takes a postgres:// URL")
	case f.sourceURL == "" && f.table != "":
		return p, usagef("--table needs --source")
	case f.placeholder == "":
		return p, usagef("--placeholder may not be empty")
	}
	p = verify.Pipeline{Timeout: a.conn.timeout, HasRawKeys: f.hasRawKeys, Placeholder: f.placeholder, Table: f.table, Progress: a.progress}
	if p.Registry, err = f.upstream.caller(f.upstreamURL); err != nil {
		return p, err
	}
	if p.Cluster, err = f.kafka.open(a); err != nil || f.sourceURL == "" {
		return p, err
	}
	if p.Source, err = source.Open(ctx, f.sourceURL, a.conn.timeout); err != nil {
		p.Cluster.Close()
	}
	return p, err
}

func (a *app) progress(step string, total int64) verify.Bar {
	return a.stderr.CountProgress(step, total)
}
