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
func (l *lab) measureApply(ctx context.Context) (results []result, err error) {
	appliers := []*applier{{system: system{name: ours}, program: thisProgram}}
	if l.release != "" {
		appliers = append(appliers, &applier{system: system{name: "release"}, program: l.release})
	}
	for _, a := range appliers {
		if err := l.startApplier(ctx, a); err != nil {
			return nil, err
		}
	}
	rounds := make([][]result, len(appliers))
	const untimed = 2 // the first creates the streams, and the second is the first look at their histories
	for round := range untimed + l.rounds {
		for i, a := range appliers {
			if err := a.writeFiles(); err != nil {
				return nil, err
			}
			r, err := load{clients: 1, calls: 1, call: a.apply}.run(ctx, a.process)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", a.name, err)
			}
			r.Load, r.System = applyLoad, a.name
			if round >= untimed {
				rounds[i] = append(rounds[i], r)
			}
		}
	}
	for _, measured := range rounds {
		results = append(results, median(measured))
	}
	return results, nil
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

// writeFiles gives each stream's file its next version.
func (a *applier) writeFiles() error {
	for n := range usualStreams {
		d := a.next(fmt.Sprint("s", n), usualWidth)
		if err := os.WriteFile(filepath.Join(a.dir, d.stream+".json"), d.with(schema.String).Canonical(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) apply(ctx context.Context, _, _ int) error {
	cmd := exec.CommandContext(ctx, a.program, "apply", a.dir, "--allow-removal", "--server", a.addr)
	cmd.Env = append(os.Environ(), roleVariable+"=registry")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
