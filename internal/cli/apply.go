package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
)

type applyOptions struct {
	branch, message, reason       string
	allowRemoval, dryRun, propose bool
}

// A plan is what apply knows of one stream.
type plan struct {
	ref   client.Ref
	file  *schemaFile
	check *pb.CheckSchemaResponse
	// missing says why there is no branch to check against.
	missing error
}

func (p *plan) pending() bool { return p.check.GetHeadVersion() == 0 || len(p.check.GetChanges()) > 0 }

func (p *plan) members() []output.Member {
	return []output.Member{{Name: "file", Value: p.file.name}, {Name: "stream", Value: p.ref.Stream}}
}

func (a *app) applyCommand() *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "apply DIR",
		Short: "Bring many streams to the state of their files",
		Long: `Bring many streams to the state of their files, and create those that are missing.

DIR holds one STREAM.json, STREAM.yaml or STREAM.yml a stream. All are checked before any is
written. Streams that have no file are left alone. With --branch, each
stream must have that branch already.`,
		Example: "  registry apply schemas --dry-run --output github\n  registry apply schemas -m \"$(git log -1 --format=%s)\"",
		Args:    arguments(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.apply(cmd.Context(), args[0], options) },
	}
	cmd.Flags().StringVar(&options.branch, "branch", "", "the `BRANCH` of each stream (default: its default branch)")
	allowRemovalFlag(cmd, &options.allowRemoval)
	messageFlag(cmd, &options.message)
	dryRunFlag(cmd, &options.dryRun)
	proposeFlag(cmd, &options.propose, &options.reason)
	cmd.MarkFlagsMutuallyExclusive("dry-run", "propose")
	cmd.MarkFlagsRequiredTogether("propose", "reason")
	return cmd
}

func (a *app) apply(ctx context.Context, dir string, options applyOptions) error {
	plans, err := a.readPlans(dir, options.branch)
	if err != nil {
		return err
	}
	if err := a.checkPlans(ctx, plans, options); err != nil {
		return err
	}
	if options.propose {
		return a.proposePlans(ctx, plans, options)
	}
	var pending []*plan
	refused := 0
	for _, p := range plans {
		if !p.check.GetAllowed() {
			refused++
		} else if p.pending() {
			pending = append(pending, p)
		}
	}
	unchanged := len(plans) - len(pending) - refused
	if refused == 0 && !options.dryRun {
		for _, p := range plans {
			if a.format == jsonOutput && !p.pending() {
				a.stdout.Message(p.check, p.members()...)
			}
		}
		return a.writePlans(ctx, pending, unchanged, options)
	}
	status := exitRefused
	for _, p := range plans {
		switch {
		case p.missing != nil:
			status = a.printError(p.missing)
			continue
		case p.file.Schema == nil:
			_ = a.printValidity(p.file) // it is counted above
		case a.format == jsonOutput:
			a.stdout.Message(p.check, p.members()...)
		case p.pending():
			_ = a.printCheck(p.ref, p.file, p.check)
		default:
			continue
		}
		if a.format != jsonOutput {
			a.stdout.Blank()
		}
	}
	a.printSummary("%d refused, %d to change, %d unchanged; nothing was written", refused, len(pending), unchanged)
	if refused > 0 {
		return &exitError{status: status}
	}
	return nil
}

// proposePlans opens a proposal for each change that the gate refuses. It makes no change, and those
// that need no exception need no proposal.
func (a *app) proposePlans(ctx context.Context, plans []*plan, options applyOptions) error {
	var proposed, allowed, failed, status int
	for _, p := range plans {
		var err error
		switch {
		case p.missing != nil:
			err = p.missing
		case p.file.Schema == nil:
			err = a.printValidity(p.file)
		case p.check.GetAllowed():
			allowed++
			continue
		default:
			change := &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: p.registration(options)}
			err = a.propose(ctx, p.ref, p.file, &pb.CreateProposalRequest{Reason: options.reason, Change: change})
		}
		if err != nil {
			failed++
			status = max(status, a.printError(err))
		} else {
			proposed++
		}
	}
	a.printSummary("%d proposed, %d need no proposal, %d refused; no head was moved", proposed, allowed, failed)
	if failed > 0 {
		return &exitError{status: status}
	}
	return nil
}

// registration returns the call that makes a plan's change, at the head that it was checked against.
func (p *plan) registration(options applyOptions) *pb.RegisterSchemaRequest {
	return &pb.RegisterSchemaRequest{
		Stream: p.ref.Stream, Branch: p.ref.Branch, Body: &pb.RegisterSchemaRequest_Schema{Schema: p.file.Schema.Proto()},
		ExpectedVersion: p.check.GetHeadVersion(), AllowMissing: true, AllowRemoval: options.allowRemoval, Message: options.message,
	}
}

// printSummary prints a closing line. It goes to standard error if standard output is JSON.
func (a *app) printSummary(format string, args ...any) {
	out := a.stdout
	if a.format == jsonOutput {
		out = a.stderr
	}
	out.Line(output.Bold, format, args...)
}

func (a *app) readPlans(dir, branch string) ([]*plan, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	var plans []*plan
	paths := map[string]string{}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || strings.HasPrefix(name, ".") || !hasSchemaExtension(name) {
			continue
		}
		stream, path := strings.TrimSuffix(name, filepath.Ext(name)), filepath.Join(dir, name)
		if err := registry.CheckStreamName(stream); err != nil {
			return nil, usagef("%s: %w", path, err)
		}
		if twin, taken := paths[stream]; taken {
			return nil, usagef("%s and %s both describe the stream %s", twin, path, stream)
		}
		paths[stream] = path
		file, err := a.inspect(path)
		if err != nil {
			return nil, err
		}
		plans = append(plans, &plan{ref: client.Ref{Stream: stream, Branch: branch}, file: file})
	}
	if len(plans) == 0 {
		return nil, usagef("%s holds no .json, .yaml or .yml file", dir)
	}
	return plans, a.connection.open()
}

// checkPlans gives each valid file the server's answer.
func (a *app) checkPlans(ctx context.Context, plans []*plan, options applyOptions) error {
	bar := a.stderr.Progress("checking", len(plans))
	defer bar.Clear()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, p := range plans {
		group.Go(func() (err error) {
			defer bar.Add(1)
			if p.file.Schema != nil {
				p.check, err = a.check(ctx, p.ref, p.file, &pb.CheckSchemaRequest{AllowMissing: true, AllowRemoval: options.allowRemoval})
			}
			if errors.Is(err, client.ErrNotFound) {
				p.missing = fmt.Errorf("%s: %w", p.file.name, err)
				err = nil
			}
			return err
		})
	}
	return group.Wait()
}

func (a *app) writePlans(ctx context.Context, plans []*plan, unchanged int, options applyOptions) error {
	bar := a.stderr.Progress("registering", len(plans))
	defer bar.Clear()
	for i, p := range plans {
		reply, err := a.api().RegisterSchema(ctx, p.registration(options))
		if err != nil {
			return fmt.Errorf("stopped at %s, after %d of %s; it is safe to apply again: %w", p.ref, i, text.Count(len(plans), "change"), err)
		}
		bar.Clear()
		if a.format == jsonOutput {
			a.stdout.Message(p.check, p.members()...)
		} else {
			a.printRegistered(reply, p.file)
		}
		bar.Add(1)
	}
	bar.Clear()
	a.printSummary("%d changed, %d unchanged", len(plans), unchanged)
	return nil
}
