package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"time"
)

type options struct {
	duration          time.Duration
	rounds            int
	only              *regexp.Regexp
	peer, peerCommand string
	json, profile     string
	release           string
	small             bool
}

func main() {
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(runAsServer(role))
	}
	o := options{only: regexp.MustCompile("")}
	flag.DurationVar(&o.duration, "duration", time.Second, "how long one round of a load runs")
	flag.IntVar(&o.rounds, "rounds", 9, "how many rounds to take the median of")
	flag.Func("only", "run only the loads whose names match this `regexp`", func(s string) (err error) {
		o.only, err = regexp.Compile(s)
		return err
	})
	flag.StringVar(&o.peer, "peer", "", "the loopback `URL` of an empty Confluent-compatible registry to compare with")
	flag.StringVar(&o.peerCommand, "peer-command", "", "a shell `command` that starts the peer; PGHOST, PGPORT, PGUSER and PGDATABASE name a database for it")
	flag.StringVar(&o.release, "release", "", "the `binary` of an earlier release, to compare apply with")
	flag.BoolVar(&o.small, "small", false, "run the usual loads with 1,000 streams only")
	flag.StringVar(&o.json, "json", "", "also write the results to this `file`")
	flag.StringVar(&o.profile, "profile", "", "write the registry's CPU profile to this `file`")
	flag.Parse()

	debug.SetGCPercent(400) // the load shares its cores with what it measures
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
