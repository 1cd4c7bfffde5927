package cli

import (
	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/webhook"
)

const defaultGRPCAddr = "127.0.0.1:50051"

func serveCommand(a *app) *cobra.Command {
	var (
		config               daemon.Config
		tokensFile, oidcFile string
		webhooksFile         string
		cacheMiB             uint32
		serving              servingFlags
	)
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the server",
		Example: "  registry serve\n  registry serve --database postgres://registry@db.example.com/registry",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var err error
			if config.Serving, err = serving.settings(a.stderr.Raw()); err != nil {
				return err
			}
			config.CacheBytes = uint64(cacheMiB) << 20
			if err := openAuth(&config, tokensFile, oidcFile); err != nil {
				return &exitError{exitUsage, err}
			}
			if webhooksFile != "" {
				if config.Webhooks, err = webhook.ReadFile(webhooksFile); err != nil {
					return &exitError{exitUsage, err}
				}
			}
			if err := argument.Approvals("--default-approvals", config.DefaultApprovals); err != nil {
				return &exitError{exitUsage, err}
			}
			if config.DefaultApprovals > 1 && config.Tokens == nil && config.OIDC == nil {
				return usagef("--default-approvals needs --auth or --oidc, to tell admins apart")
			}
			d, err := daemon.Open(cmd.Context(), config)
			if err != nil {
				return err
			}
			return d.Run(cmd.Context())
		},
	}
	databaseFlag(cmd, &config.Database)
	flags := cmd.Flags()
	flags.StringVar(&config.GRPCAddr, "grpc", defaultGRPCAddr, "the `ADDR` to serve gRPC on")
	flags.StringVar(&config.HTTPAddr, "http", "127.0.0.1:8081", "the `ADDR` to serve the console, Confluent's API and metrics on")
	flags.StringSliceVar(&config.HTTPHosts, "http-host", nil, "without --auth or --oidc, a further `NAME` that browsers may reach the console by")
	flags.Uint32Var(&cacheMiB, "cache-size", daemon.DefaultCacheBytes>>20, "the `MiB` that all caches together may hold")
	flags.StringVar(&tokensFile, "auth", "", "the `FILE` of tokens that callers need; see 'registry token create'")
	flags.StringVar(&oidcFile, "oidc", "", "the `FILE` of OpenID Connect issuers whose tokens are accepted, and their grants")
	flags.StringVar(&webhooksFile, "webhooks", "", "the `FILE` of addresses that events are posted to")
	flags.Int32Var(&config.DefaultApprovals, "default-approvals", 1, "the `N` admins that an exception needs on a new stream's default branch")
	flags.BoolVar(&config.AllowAnonymous, "allow-anonymous", false, "listen beyond loopback even without --auth or --oidc")
	bindEnvironment(flags, "grpc", "http", "http-host", "cache-size", "auth", "oidc", "webhooks", "default-approvals", "allow-anonymous")
	serving.add(cmd)
	return cmd
}

// openAuth reads the files that say who may call a server. Either name may be empty.
func openAuth(config *daemon.Config, tokensFile, oidcFile string) (err error) {
	if tokensFile != "" {
		if config.Tokens, err = auth.OpenTokens(tokensFile); err != nil {
			return err
		}
	}
	if oidcFile != "" {
		config.OIDC, err = auth.OpenOIDC(oidcFile, config.Log)
	}
	return err
}

func databaseFlag(cmd *cobra.Command, location *string) {
	cmd.Flags().StringVar(location, "database", "registry.db", "a postgres:// `URL`, or the path of a SQLite file")
	bindEnvironment(cmd.Flags(), "database")
}
