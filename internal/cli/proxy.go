package cli

import (
	"net/url"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/daemon"
)

func proxyCommand(a *app) *cobra.Command {
	var (
		config   daemon.ProxyConfig
		serving  servingFlags
		location string
		other    upstreamFlags
	)
	cmd := &cobra.Command{
		Use:   "proxy --upstream URL",
		Short: "Put the gate in front of a Confluent-compatible registry",
		Long: `Stand in front of a Confluent-compatible registry, which keeps its ids and its texts. A producer that
registers Avro under TOPIC-key or TOPIC-value gets an id only if the gate of the stream TOPIC accepts it too.

The proxy reaches the gate as any command does, with --server and --token, and needs the writer role.`,
		Example: "  registry proxy --upstream http://schema-registry:8081 --listen 0.0.0.0:8082 --observe",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if location == "" {
				return usagef("--upstream is required")
			}
			var user *url.Userinfo
			if config.Upstream, user, err = other.open(location); err != nil {
				return err
			}
			if user != nil {
				return usagef("--upstream may not have a user or a password: each caller's own credentials are passed on")
			}
			if config.Serving, err = serving.settings(a.stderr.Raw()); err != nil {
				return err
			}
			if err := a.conn.open(); err != nil {
				return err
			}
			config.Gate = a.conn.client
			p, err := daemon.OpenProxy(cmd.Context(), config)
			if err != nil {
				return err
			}
			return p.Run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&location, "upstream", "", "the other registry's `URL`")
	flags.StringVar(&config.Addr, "listen", "127.0.0.1:8082", "the `ADDR` to serve producers, health checks and metrics on")
	flags.BoolVar(&config.Observe, "observe", false, "refuse nothing, and report what would have been")
	bindEnvironment(flags, "upstream", "listen", "observe")
	other.add(cmd)
	serving.add(cmd)
	return cmd
}
