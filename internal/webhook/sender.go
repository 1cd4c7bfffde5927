package webhook

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

const (
	// pollInterval is how often a replica looks again while another has the lease.
	pollInterval = time.Second
	// A failed post is followed by a pause, which doubles up to maxPause.
	firstPause, maxPause = time.Second, time.Minute
	// recordTimeout is how long a lease outlasts its post, for the outcome to be stored.
	recordTimeout = 3 * time.Second
	// skipInterval is how often a position is stored that has only passed unwanted events.
	skipInterval = 10 * time.Second
)

// Sender delivers one hook's events. Every replica has one. They all follow the log, and for each
// post one of them takes the hook's lease.
type Sender struct {
	hook   Hook
	source Source
	log    *slog.Logger
	holder string
	// waiting is the time of the oldest event that is not known to be delivered, or nil.
	waiting atomic.Pointer[time.Time]
	// pause is the one that followed this replica's last failure to post the event at failed.
	failed model.Position
	pause  time.Duration
}

// NewSender gives a new hook its position, so that it misses no event that is written after the call.
// A read-only database must not keep a server from starting, so [Sender.Run] tries again if that fails.
func NewSender(ctx context.Context, hook Hook, source Source, log *slog.Logger) *Sender {
	s := &Sender{hook: hook, source: source, log: log.With("webhook", hook.Name), holder: rand.Text()}
	if _, err := source.Store.WebhookPosition(ctx, hook.Name); err != nil {
		s.log.Warn("a webhook has no position yet", "error", err)
	}
	return s
}

// Lag returns the age of the oldest event that the receiver has yet to take, or 0.
func (s *Sender) Lag() time.Duration {
	if since := s.waiting.Load(); since != nil {
		return max(time.Since(*since), 0)
	}
	return 0
}

// Run delivers until ctx ends. The feed must be running.
func (s *Sender) Run(ctx context.Context) {
	var lastLogged time.Time
	for ctx.Err() == nil {
		pause, err := s.follow(ctx)
		if err != nil && ctx.Err() == nil && time.Since(lastLogged) > time.Minute {
			s.log.Warn("a webhook is waiting for the database", "error", err)
			lastLogged = time.Now()
		}
		// Waiting past its own pause gives a turn to other replicas, which may be able to reach the receiver.
		select {
		case <-ctx.Done():
		case <-time.After(pause + pollInterval):
		}
	}
}

// follow delivers from the stored position on, until a post fails or another replica gets ahead.
// It returns how long the receiver must then be left alone.
func (s *Sender) follow(ctx context.Context) (pause time.Duration, err error) {
	stored, err := s.source.Store.WebhookPosition(ctx, s.hook.Name)
	if err != nil {
		return 0, err
	}
	view, err := s.source.Feed.Sync(ctx)
	if err != nil {
		return 0, err
	}
	if err := view.Contains(ctx, stored); errors.Is(err, store.ErrDiverged) {
		return 0, s.restart(ctx, stored)
	} else if err != nil {
		return 0, err
	}
	for read, lastSkip := stored, time.Now(); ; {
		if read == view.Position() {
			s.waiting.Store(nil)
		}
		var events []model.Event
		if events, read, err = view.After(ctx, read, ""); err != nil {
			return 0, err
		}
		for _, e := range events {
			if !s.hook.wants(e) {
				continue
			}
			s.waiting.Store(&e.Time)
			if done, pause, err := s.deliver(ctx, view, stored, e); !done {
				return pause, err
			}
			stored = e.Position
		}
		if read != stored && time.Since(lastSkip) > skipInterval {
			if moved, err := s.move(ctx, stored, read, 0); !moved {
				return 0, err
			}
			stored, lastSkip = read, time.Now()
		}
	}
}

// deliver posts the first wanted event after the stored position, unless another replica does.
func (s *Sender) deliver(ctx context.Context, view *feed.View, stored model.Position, e model.Event) (done bool, pause time.Duration, err error) {
	n, err := s.source.describe(ctx, e, view.Snapshot(), s.hook.consoleURL)
	if err != nil {
		return false, 0, err
	}
	// This clock starts before the lease does, so the post ends first however long the database takes.
	leased, cancel := context.WithTimeout(ctx, s.hook.timeout+recordTimeout)
	defer cancel()
	if held, err := s.move(leased, stored, stored, s.hook.timeout+recordTimeout); !held {
		return false, 0, err
	}
	retryAfter, failure := s.hook.post(leased, n)

	// The outcome is stored even at shutdown, so that the next server neither waits for the lease nor repeats the post.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if failure == nil {
		done, err = s.move(recording, stored, e.Position, 0)
		return done, 0, err
	}
	if ctx.Err() == nil {
		pause = s.backOff(e.Position, retryAfter)
		s.log.Warn("a webhook was not delivered", "revision", e.Revision, "error", failure, "pause", pause)
	}
	// Keeping the lease makes the other replicas pause too.
	_, err = s.move(recording, stored, stored, pause)
	return false, pause, err
}

// backOff returns the pause after a failure to post an event.
func (s *Sender) backOff(event model.Position, retryAfter time.Duration) time.Duration {
	if event != s.failed {
		s.failed, s.pause = event, 0
	}
	s.pause = min(max(2*s.pause, firstPause, retryAfter), maxPause)
	return s.pause
}

// restart moves a hook whose position is not in the log to the log's end. A failover takes both back
// together, so this needs tables that were restored apart, and then nothing tells which events were sent.
func (s *Sender) restart(ctx context.Context, lost model.Position) error {
	tip, err := s.source.Store.Tip(ctx)
	if err != nil {
		return err
	}
	// The view may be of another history than the database has by now.
	if err := s.source.Store.Contains(ctx, lost); !errors.Is(err, store.ErrDiverged) {
		return err
	}
	moved, err := s.move(ctx, lost, tip, 0)
	if moved {
		s.log.Warn("a webhook's position is not in the event log, so it starts from now", "lost", lost.Revision, "revision", tip.Revision)
	}
	return err
}

func (s *Sender) move(ctx context.Context, from, to model.Position, lease time.Duration) (bool, error) {
	return s.source.Store.MoveWebhook(ctx, store.WebhookMove{Name: s.hook.Name, Holder: s.holder, From: from, To: to, Lease: lease})
}
