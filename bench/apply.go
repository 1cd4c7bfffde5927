package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/streamschema/registry/schema"
)

const applyLoad = "apply 1,000 changed streams"

// An applier is a release's server and its own command line, with a folder of schema files.
type applier struct {
	system
	program, dir string
}

// measureApply times the whole command, as CI runs it: for this build, and for an earlier release if
// there is one.
func (l *lab) measureApply(ctx context.Context) ([]result, error) {
	appliers := []*applier{{system: system{name: ours}, program: thisProgram}}
	if l.release != "" {
		appliers = append(appliers, &applier{system: system{name: "release"}, program: l.release})
	}
	var rows []row
	for _, a := range appliers {
		if err := l.startApplier(ctx, a); err != nil {
			return nil, err
		}
		const untimed = 2 // the first creates the streams, and the second is the first look at their histories
		for round := range untimed {
			if _, err := a.run(ctx, round); err != nil {
				return nil, fmt.Errorf("%s: %w", a.name, err)
			}
		}
		rows = append(rows, row{system: a.name, rounds: l.rounds, run: a.run})
	}
	return takeTurns(ctx, applyLoad, rows)
}

func (l *lab) startApplier(ctx context.Context, a *applier) error {
	a.dir = filepath.Join(l.dir, a.name)
	if err := os.Mkdir(a.dir, 0o700); err != nil {
		return err
	}
	database, err := l.newDatabase(ctx, "apply_"+a.name)
	if err != nil {
		return err
	}
	return l.startGRPC(ctx, &a.system, a.program, []string{roleVariable + "=registry"}, func(addr string) []string {
		return serveArguments(database, addr)
	})
}

// run gives each stream's file its next version, and then times the command.
func (a *applier) run(ctx context.Context, _ int) (result, error) {
	for n := range usualStreams {
		d := a.next(fmt.Sprint("s", n), usualWidth)
		if err := os.WriteFile(filepath.Join(a.dir, d.stream+".json"), d.with(schema.String).Canonical(), 0o600); err != nil {
			return result{}, err
		}
	}
	return load{clients: 1, calls: 1, call: a.apply}.run(ctx, a.process)
}

func (a *applier) apply(ctx context.Context, _, _ int) error {
	cmd := exec.CommandContext(ctx, a.program, "apply", a.dir, "--allow-removal", "--server", a.addr)
	cmd.Env = append(os.Environ(), roleVariable+"=registry")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
