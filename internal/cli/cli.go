// Package cli is the registry command: its subcommands, their flags and their exit statuses.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/internal/cli/output"
)

// app is the state of one run of the command.
type app struct {
	files inputs
	conn  connection
	// out prints results, in the format that --output names. It is set with command.
	out output.Renderer
	// stdout and stderr are for what every format prints alike, such as errors.
	stdout, stderr *output.Printer
	// command is set once its arguments have been accepted. Any earlier error is a usage error.
	command *cobra.Command
}

// Main runs the command, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	a := &app{files: inputs{stdin: os.Stdin}, stdout: output.New(os.Stdout), stderr: output.New(os.Stderr)}
	defer a.conn.close()
	root := a.root()
	if grace, limited := graceAfterSignal(root, os.Args[1:]); limited {
		// A command that is computing, or waiting for its input, does not see the context end.
		disarm := context.AfterFunc(ctx, func() {
			time.Sleep(grace)
			os.Exit(exitFailed)
		})
		defer disarm()
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = a.stdout.Err()
	}
	if err == nil {
		return 0
	}
	if a.command == nil {
		message := strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  ")
		for line := range strings.SplitSeq(message, "\n") {
			a.stderr.Line(output.Plain, "%s", line)
		}
		a.stderr.Line(output.Plain, "Run '%s --help' for usage.", cmd.CommandPath())
		return exitUsage
	}
	return a.printError(err)
}

// graceAfterSignal returns how long the command that args name may go on after SIGINT or SIGTERM.
func graceAfterSignal(root *cobra.Command, args []string) (grace time.Duration, limited bool) {
	cmd, _, err := root.Find(args)
	if err != nil { // a usage error, which ends by itself
		return 0, false
	}
	switch strings.TrimPrefix(cmd.CommandPath(), root.Name()+" ") {
	case "serve", "proxy": // it limits its own shutdown
		return 0, false
	case "backup", "restore", "migrate": // they need time to roll back, and to remove their files
		return 10 * time.Second, true
	case "convert", "validate", "diff", "check": // they change nothing, so they can end at once
		return 0, true
	default: // enough to cancel a call, and to say what was done
		return time.Second, true
	}
}

// printError prints an error, and returns its exit status.
func (a *app) printError(err error) int {
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{statusOf(err), err}
	}
	if exit.cause != nil {
		a.stderr.Line(output.Red, "registry: %s", oneLine(err.Error()))
	}
	return exit.status
}

// oneLine joins the lines of an error, as drivers and errors.Join make them.
func oneLine(s string) string {
	return strings.NewReplacer(":\n\t", ": ", "\n\t", "; ", "\n", "; ").Replace(s)
}

func (a *app) root() *cobra.Command {
	format := output.Formats()[0]
	root := &cobra.Command{
		Use:   "registry",
		Short: "A schema registry for data streams, which gates every change to a key or to CDC",
		Long: `A schema registry for data streams, which gates every change to a key or to CDC.

A REF is orders, orders@dev or orders@dev:3. A FILE is JSON or YAML, or - for standard input.
The branch commands, merge and diff also take a pattern, such as 'sales.*@staging'.

Exit status: 0 allowed; 1 refused; 2 wrong usage, or a file that cannot be opened; 3 anything
else, such as an unreachable server.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(refuseRepeats(cmd), fromEnvironment(cmd.Flags()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			a.command = cmd
			a.out = format.Renderer(a.stdout, a.stderr)
			return nil
		},
	}
	root.PersistentFlags().VarP(choice(&format, output.Formats()...), "output", "o", output.FormatsHelp())
	bindEnvironment(root.PersistentFlags(), "output")
	a.conn.flags(root.PersistentFlags())
	addGroup(root, "Changing schemas:", validateCommand(a), checkCommand(a), registerCommand(a), applyCommand(a), mergeCommand(a), revertCommand(a), resetCommand(a))
	addGroup(root, "Working with others:", consumerCommand(a), proposalCommand(a))
	addGroup(root, "Looking:", getCommand(a), listCommand(a), searchCommand(a), logCommand(a), diffCommand(a), eventsCommand(a), watchCommand(a))
	addGroup(root, "Data and other systems:", topicCommand(a), recordsCommand(a), convertCommand(a), pullCommand(a))
	addGroup(root, "Managing:", streamCommand(a), branchCommand(a))
	addGroup(root, "Running a server:", serveCommand(a), proxyCommand(a), tokenCommand(a), backupCommand(a), restoreCommand(a), migrateCommand(a), skipIDsCommand(a))
	prepareFlags(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// parentCommand returns a command that only holds others. It has a RunE so that a misspelt
// subcommand is an error, where cobra would otherwise print the help and succeed.
func parentCommand(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
