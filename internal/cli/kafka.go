package cli

import (
	"cmp"
	"crypto/tls"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/daemon/certs"
	"github.com/streamschema/registry/internal/pipeline/topic"
)

// kafkaFlags say how to reach Kafka. They come before what its file says.
type kafkaFlags struct {
	topic.Settings
	file           string
	allowCleartext bool
}

func (f *kafkaFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Brokers, "brokers", nil, "Kafka's brokers, as `HOST:PORT,...`")
	flags.StringVar(&f.file, "kafka-config", "", "read the brokers, TLS and SASL from this `FILE` of a Kafka client's properties")
	flags.BoolVar(&f.UsesTLS, "kafka-tls", false, "connect to Kafka with TLS")
	flags.StringVar(&f.CAFile, "kafka-ca", "", "connect to Kafka with TLS, and trust the authorities in this PEM `FILE`")
	flags.StringVar(&f.CertFile, "kafka-cert", "", "connect to Kafka with mutual TLS, with the certificate in this PEM `FILE`")
	flags.StringVar(&f.KeyFile, "kafka-key", "", "the `FILE` with that certificate's key")
	flags.Var(choice(&f.Mechanism, topic.Mechanisms()...), "sasl", "sign in to Kafka over TLS, with "+strings.Join(topic.Mechanisms(), ", "))
	flags.StringVar(&f.User, "sasl-user", "", "the `USER` to sign in as")
	flags.StringVar(&f.Password, "sasl-password", "", "that user's `PASSWORD`")
	flags.BoolVar(&f.allowCleartext, "allow-cleartext-sasl", false, "let --sasl go without TLS")
	bindEnvironment(flags, "brokers", "kafka-config", "sasl-user", "sasl-password")
}

func (f *kafkaFlags) open(a *app) (*topic.Cluster, error) {
	s, err := f.settings(a)
	if err != nil {
		return nil, err
	}
	if len(s.Brokers) == 0 {
		return nil, usagef("give --brokers, or a --kafka-config that has bootstrap.servers")
	}
	if a.conn.timeout < time.Second {
		return nil, usagef("--timeout must be 1s or more")
	}
	var secure *tls.Config
	if s.UsesTLS {
		if secure, err = certs.Client(s.CAFile, s.CertFile, s.KeyFile); err != nil {
			return nil, usagef("%w; Java's own stores are not read, so export them as PEM, and give --kafka-ca, --kafka-cert and --kafka-key", err)
		}
	}
	cluster, err := topic.Open(s, secure, a.conn.timeout)
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	return cluster, nil
}

func (f *kafkaFlags) settings(a *app) (s topic.Settings, err error) {
	if f.file != "" {
		content, name, err := a.files.readDocument(f.file)
		if err != nil {
			return s, err
		}
		if s, err = topic.ReadSettings(content); err != nil {
			return s, usagef("%s: %w", name, err)
		}
	}
	if len(f.Brokers) > 0 {
		s.Brokers = f.Brokers
	}
	s.UsesTLS = s.UsesTLS || f.UsesTLS || f.CAFile+f.CertFile+f.KeyFile != "" || f.Mechanism != "" && !f.allowCleartext
	s.CAFile, s.CertFile, s.KeyFile = cmp.Or(f.CAFile, s.CAFile), cmp.Or(f.CertFile, s.CertFile), cmp.Or(f.KeyFile, s.KeyFile)
	s.Mechanism, s.User, s.Password = cmp.Or(f.Mechanism, s.Mechanism), cmp.Or(f.User, s.User), cmp.Or(f.Password, s.Password)
	if s.User != "" && s.Mechanism == "" {
		return s, usagef("--sasl-user needs --sasl")
	}
	return s, nil
}
