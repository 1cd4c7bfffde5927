package cli

import (
	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/auth"
)

func tokenCommand(a *app) *cobra.Command {
	var (
		path   string
		grants []string
	)
	create := &cobra.Command{
		Use:   "create NAME --auth FILE --grant ROLE:STREAMS[@BRANCHES]...",
		Short: "Add a token to a file, and print it, once",
		Long: `Add a token to a file, and print it, once: the file keeps only its hash. Servers that have the file
take the token at once. To revoke it, delete its line.

The roles are reader, consumer, proposer, writer and admin. In a pattern, * stands for any run of characters.`,
		Example: "  registry token create ci --auth tokens --grant 'reader:*' --grant 'writer:sales.*@feature/*'",
		Args:    arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if path == "" {
				return usagef("give --auth")
			}
			token, err := auth.CreateToken(path, args[0], grants)
			if err != nil {
				return &exitError{exitUsage, err}
			}
			printResult(a.out, map[string]string{"name": args[0], "token": token}, "%s", token)
			return nil
		},
	}
	create.Flags().StringVar(&path, "auth", "", "the `FILE` of tokens")
	create.Flags().StringArrayVar(&grants, "grant", nil, "a `GRANT`; with no @BRANCHES it covers all branches")
	bindEnvironment(create.Flags(), "auth")
	create.MarkFlagsOneRequired("grant")
	return parentCommand("token", "Make tokens for callers", create)
}
