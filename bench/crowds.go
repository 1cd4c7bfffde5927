package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/schema"
)

// The contrasts in this file are about many of something that a call does not touch.

func writeBesideWatchers(_ context.Context, l *lab) ([]variant, error) {
	s := l.systems[ours]
	watch := func(round context.Context, _ int) error {
		return prepare(round, 5000, func(_ context.Context, n int) error {
			events, err := s.api.Watch(round, &pb.WatchRequest{Stream: s.stream(n)})
			if err == nil {
				_, err = events.Recv() // which says that it has started
			}
			return err
		})
	}
	writes := s.writesTo("unwatched", usualWidth)
	return []variant{{name: "no watchers", on: s, load: writes}, {name: "5,000 of other streams", on: s, load: writes, during: watch}}, nil
}

func writeBesideBranches(ctx context.Context, l *lab) ([]variant, error) {
	s := l.systems[ours]
	if err := s.register(ctx, s.next("bushy", usualWidth)); err != nil {
		return nil, err
	}
	err := prepare(ctx, 10_000, func(ctx context.Context, n int) error {
		_, err := s.api.CreateBranch(ctx, &pb.CreateBranchRequest{Stream: "bushy", Branch: fmt.Sprint("b", n)})
		return err
	})
	return []variant{{name: "one branch", on: s, load: s.writesTo("bare", usualWidth)}, {name: "10,000", on: s, load: s.writesTo("bushy", usualWidth)}}, err
}

// checkWithConsumers gives each consumer another ten of the fields.
func checkWithConsumers(ctx context.Context, l *lab) ([]variant, error) {
	s := l.systems[ours]
	if err := errors.Join(s.register(ctx, s.next("unread", usualWidth)), s.register(ctx, s.next("read", usualWidth))); err != nil {
		return nil, err
	}
	err := prepare(ctx, 100, func(ctx context.Context, n int) error {
		columns := []int{n % 10, 10 + n/10, 20, 21, 22, 23, 24, 25, 26, 27}
		request := &pb.DeclareConsumerRequest{Stream: "read", Name: fmt.Sprint("consumer", n), Contact: "#team"}
		for _, column := range columns {
			request.Fields = append(request.Fields, columnName(column))
		}
		_, err := s.api.DeclareConsumer(ctx, request)
		return err
	})
	checks := func(stream string) load {
		return load{clients: clients, call: func(ctx context.Context, _, _ int) error { return s.check(ctx, s.next(stream, usualWidth)) }}
	}
	return []variant{{name: "none", on: s, load: checks("unread")}, {name: "100", on: s, load: checks("read")}}, err
}

func atBothSizes(loadOn func(context.Context, *system) (load, error)) func(context.Context, *lab) ([]variant, error) {
	return func(ctx context.Context, l *lab) (variants []variant, _ error) {
		for _, name := range []string{large, huge} {
			s, err := l.system(ctx, name)
			if err != nil {
				return nil, err
			}
			timed, err := loadOn(ctx, s)
			if err != nil {
				return nil, err
			}
			variants = append(variants, variant{name: name, on: s, load: timed})
		}
		return variants, nil
	}
}

func pageByPrefix(_ context.Context, s *system) (load, error) {
	const size = 100
	return oneClient(func(ctx context.Context) error {
		page, err := s.api.ListStreams(ctx, &pb.ListStreamsRequest{Prefix: "s9", PageSize: size})
		if err == nil && len(page.GetStreams()) != size {
			return fmt.Errorf("the page has %d streams", len(page.GetStreams()))
		}
		return err
	}), nil
}

// searchForFew times a search through all of its pages.
func searchForFew(ctx context.Context, s *system) (load, error) {
	const matches = 5
	rare := &schema.Schema{Fields: []schema.Field{{Name: "rare", FieldSchema: schema.FieldSchema{Type: schema.String}}}}
	err := prepare(ctx, matches, func(ctx context.Context, n int) error {
		_, err := s.api.CreateStream(ctx, &pb.CreateStreamRequest{Stream: fmt.Sprint("s", 2*n, "rare"), Body: &pb.CreateStreamRequest_Schema{Schema: rare.Proto()}})
		return err
	})
	return oneClient(func(ctx context.Context) error {
		found := 0
		for request, more := (&pb.SearchFieldsRequest{Field: "rare"}), true; more; more = request.GetPageToken() != "" {
			page, err := s.api.SearchFields(ctx, request)
			if err != nil {
				return err
			}
			found += len(page.GetFields())
			request.PageToken = page.GetNextPageToken()
		}
		if found != matches {
			return fmt.Errorf("the search found %d fields", found)
		}
		return nil
	}), err
}

// knownSchema registers the peer's latest schema again, as a producer does when it starts.
func knownSchema(ctx context.Context, l *lab) ([]variant, error) {
	direct, err := l.system(ctx, peer)
	if direct == nil || err != nil {
		return nil, err
	}
	addr, err := dbtest.FreeAddr()
	if err != nil {
		return nil, err
	}
	proxied := &system{target: &confluentTarget{url: "http://" + addr, client: new(http.Client)}}
	known := draft{stream: "known-value", width: usualWidth}
	again := func(s *system) load {
		return oneClient(func(ctx context.Context) error { return s.register(ctx, known) })
	}
	proxied.process, err = start(ctx, []string{roleVariable + "=registry"}, func() error { return proxied.register(ctx, known) },
		thisProgram, "proxy", "--upstream", l.peer, "--listen", addr, "--server", l.systems[ours].addr, "--log-level", "warn")
	l.started = append(l.started, proxied.process)
	return []variant{{name: peer, on: direct, load: again(direct)}, {name: "through the proxy", on: proxied, load: again(proxied)}}, err
}
