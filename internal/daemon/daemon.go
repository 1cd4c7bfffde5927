// Package daemon assembles a server process: the store, the feed, and the two listeners.
package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/api/console"
	grpcapi "github.com/streamschema/registry/internal/api/grpc"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon/metrics"
	"github.com/streamschema/registry/internal/daemon/traces"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/search"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/webhook"
)

// DefaultCacheBytes holds the heads of some 10,000 streams of 30 fields, and their epochs' summaries.
const DefaultCacheBytes = 256 << 20

// DefaultConnectionAge is how soon a new replica gets its share of the clients.
const DefaultConnectionAge = 5 * time.Minute

// gracePeriod is how long calls in flight may take to finish at shutdown.
const gracePeriod = 10 * time.Second

// ErrExposed is returned for an address beyond loopback when anyone there could do anything.
var ErrExposed = errors.New("is open to other hosts, and there is no access control; give --auth or --oidc, or --allow-anonymous if that is intended")

// Serving has the settings that a server and a proxy share.
type Serving struct {
	// MaxConnectionAge, unless 0, is when a client is asked to connect again.
	MaxConnectionAge time.Duration
	// TLS, unless nil, secures every listener.
	TLS *tls.Config
	Log *slog.Logger
}

// Config says how to serve.
type Config struct {
	Serving
	Database           string
	GRPCAddr, HTTPAddr string
	// CacheBytes bounds all the caches together; 0 is the default.
	CacheBytes uint64
	// With neither Tokens nor OIDC there is no access control, which beyond loopback needs AllowAnonymous.
	Tokens         *auth.Tokens
	OIDC           *auth.OIDC
	AllowAnonymous bool
	// DefaultApprovals is what the default branch of a new stream requires; 0 is 1.
	DefaultApprovals int32
	// HTTPHosts are names that the server goes by, besides loopback's and that in HTTPAddr.
	HTTPHosts []string
	// Webhooks are told of events.
	Webhooks []webhook.Hook
}

// Daemon is a server that listens, and serves once it runs.
type Daemon struct {
	log                        *slog.Logger
	cacheBytes                 uint64
	tokens                     *auth.Tokens
	traces                     *sdk.TracerProvider // nil unless they are wanted
	store                      *store.Store
	feed                       *feed.Feed
	search                     *search.Searcher
	webhooks                   []*webhook.Sender
	health                     *readiness
	grpc                       *grpcapi.Server
	http                       *httpServer
	grpcListener, httpListener net.Listener
}

// Open opens the listeners and the database, and answers /healthz meanwhile. [Daemon.Run] closes them.
func Open(ctx context.Context, config Config) (_ *Daemon, err error) {
	d := &Daemon{log: config.Log, cacheBytes: cmp.Or(config.CacheBytes, DefaultCacheBytes), tokens: config.Tokens}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.close())
		}
	}()
	if d.grpcListener, err = config.listen(ctx, "--grpc", config.GRPCAddr); err != nil {
		return nil, err
	}
	if d.httpListener, err = config.listen(ctx, "--http", config.HTTPAddr); err != nil {
		return nil, err
	}
	d.http = startHTTP(d.httpListener, config.Serving)
	if d.traces, err = traces.Start(ctx, d.log); err != nil {
		return nil, err
	}
	if d.store, err = store.Open(ctx, config.Database, d.storeOptions()...); err != nil {
		return nil, err
	}
	if d.feed, err = feed.Open(ctx, d.store, d.cacheBytes, d.log); err != nil {
		return nil, err
	}

	d.search = search.New(d.feed)
	useCases := registry.New(d.store, d.feed, config.authenticator(), config.DefaultApprovals)
	backend := api.Backend{Registry: useCases, Search: d.search, Authenticator: config.authenticator(), Limiter: load.NewLimiter(), Log: d.log}
	backend.StrangerLimit = api.NewStrangerLimit()
	measures := metrics.New(d.store, d.feed)
	source := webhook.Source{Store: d.store, Feed: d.feed, Message: grpcapi.EventMessage, ConsolePath: console.EventPath}
	for _, hook := range config.Webhooks {
		sender := webhook.NewSender(ctx, hook, source, d.log)
		measures.Webhook(hook.Name, sender.Lag)
		d.webhooks = append(d.webhooks, sender)
	}
	d.health = newReadiness(d.feed)
	d.grpc = grpcapi.New(grpcapi.Config{
		Backend: backend, Health: d.health.grpc, Metrics: measures, ReplyBytes: load.Divide(d.cacheBytes).Replies,
		MaxConnectionAge: config.MaxConnectionAge, Options: d.grpcOptions(config),
	})
	d.http.routes.Store(new(measures.Instrument(routes(config, backend, measures, d.health))))
	return d, nil
}

func (d *Daemon) storeOptions() []store.Option {
	options := []store.Option{store.WithLog(d.log)}
	if d.traces != nil {
		options = append(options, store.WithTraces(d.traces))
	}
	return options
}

func (d *Daemon) grpcOptions(c Config) (options []grpc.ServerOption) {
	if d.traces != nil {
		options = append(options, traces.ServerOption(d.traces))
	}
	if c.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(c.TLS)))
	}
	return options
}

func (c Config) authenticator() auth.Authenticator {
	return auth.Authenticator{Tokens: c.Tokens, OIDC: c.OIDC}
}

func (c Config) listen(ctx context.Context, flag, addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	// What was bound is judged, and not its name, which may resolve to anything.
	if bound, ok := listener.Addr().(*net.TCPAddr); !c.authenticator().Required() && !c.AllowAnonymous && (!ok || !bound.IP.IsLoopback()) {
		return nil, errors.Join(fmt.Errorf("%s %s %w", flag, addr, ErrExposed), listener.Close())
	}
	return listener, nil
}

// GRPCAddr returns the address that gRPC is served on.
func (d *Daemon) GRPCAddr() string { return d.grpcListener.Addr().String() }

// HTTPAddr returns the address that HTTP is served on.
func (d *Daemon) HTTPAddr() string { return d.httpListener.Addr().String() }

// Run serves until ctx ends, and then lets the calls in flight finish.
func (d *Daemon) Run(ctx context.Context) error {
	// The feed outlives the listeners, whose last calls still need it.
	feedCtx, stopFeed := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFeed()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { d.feed.Run(feedCtx); return nil })
	group.Go(func() error { d.search.KeepIndexed(ctx, d.log); return nil })
	if d.tokens != nil {
		group.Go(func() error { d.tokens.Run(ctx, d.log); return nil })
	}
	for _, sender := range d.webhooks {
		group.Go(func() error { sender.Run(ctx); return nil })
	}
	group.Go(func() error { limitMemory(ctx, d.cacheBytes); return nil })
	group.Go(func() error { d.health.run(ctx); return nil })
	group.Go(func() error { return unless(d.grpc.Serve(d.grpcListener), grpc.ErrServerStopped) })
	group.Go(func() error { return <-d.http.stopped })
	d.log.Info("serving", "grpc", d.GRPCAddr(), "http", d.HTTPAddr(), "database", d.store.String())

	<-ctx.Done()
	d.log.Info("shutting down")
	d.health.grpc.Shutdown()
	d.drain(feedCtx)
	stopFeed()
	return errors.Join(group.Wait(), d.close())
}

func (d *Daemon) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, gracePeriod)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		d.grpc.Stop()
		_ = d.http.Close()
	})()
	var group sync.WaitGroup
	group.Go(d.grpc.Drain)
	group.Go(func() { _ = d.http.Shutdown(ctx) })
	group.Wait()
}

func (d *Daemon) close() error {
	if d.http != nil {
		_ = d.http.Close()
	}
	for _, listener := range []net.Listener{d.grpcListener, d.httpListener} {
		if listener != nil {
			_ = listener.Close() // a server that ran has done so
		}
	}
	if d.traces != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if err := d.traces.Shutdown(ctx); err != nil {
			d.log.Warn("the last traces were not sent", "error", err)
		}
	}
	if d.store == nil {
		return nil
	}
	return d.store.Close()
}

func unless(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
