package auth

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/streamschema/registry/internal/text"
)

// ErrIssuerUnavailable is returned when a token cannot be judged, because its issuer does not answer.
var ErrIssuerUnavailable = errors.New("the registry cannot reach the OIDC issuer")

const (
	// Keys of refreshAge are fetched again in the background, and those of maxKeyAge are not used.
	refreshAge, maxKeyAge = 5 * time.Minute, time.Hour
	// Fetches start at least minPause apart. Each failure doubles that, up to maxPause.
	minPause, maxPause = 5 * time.Second, 30 * time.Second
)

// A discovery decides when to fetch what one issuer publishes, and keeps it. go-oidc's own key set
// would fetch for every forged token, and would never notice that a key has been withdrawn.
type discovery struct {
	url string
	log *slog.Logger

	mu        sync.Mutex
	latest    *published // nil until a fetch has succeeded
	fetchedAt time.Time
	failing   bool // whether the last fetch failed
	pause     time.Duration
	notBefore time.Time
	fetching  chan struct{} // closed when the running fetch ends; nil if there is none
}

// withKey returns what the issuer publishes, after a fetch if the key is not known. The key may still be
// missing from it: then the issuer has no such key. An empty id stands for any key.
func (d *discovery) withKey(ctx context.Context, now time.Time, keyID string) (*published, error) {
	if fetched := d.fetchIfDue(ctx, now, keyID); fetched != nil {
		select {
		case <-fetched:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.has(now, keyID) && (d.failing || d.latest == nil) {
		return nil, ErrIssuerUnavailable
	}
	return d.latest, nil
}

func (d *discovery) has(now time.Time, keyID string) bool {
	return d.latest != nil && now.Sub(d.fetchedAt) < maxKeyAge && len(d.latest.keysWithID(keyID)) > 0
}

// fetchIfDue starts a fetch if one is wanted and allowed. It returns the fetch to wait for, if any.
func (d *discovery) fetchIfDue(ctx context.Context, now time.Time, keyID string) <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	known := d.has(now, keyID)
	wanted := !known || now.Sub(d.fetchedAt) >= refreshAge
	starts := wanted && d.fetching == nil && !now.Before(d.notBefore)
	if starts {
		d.fetching = make(chan struct{})
		go d.fetch(context.WithoutCancel(ctx), now)
	}
	// While the issuer is failing, only the call that tries it again waits, so that calls do not pile up.
	if known || d.failing && !starts {
		return nil
	}
	return d.fetching
}

func (d *discovery) fetch(ctx context.Context, now time.Time) {
	fetched, err := fetchPublished(ctx, d.url)
	if err != nil {
		d.log.WarnContext(ctx, "an OIDC issuer is unavailable", "issuer", d.url, "error", text.Printable(text.Shorten(err.Error(), 400)))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.latest, d.fetchedAt = fetched, now
		d.pause = minPause
	} else {
		d.pause = min(max(2*d.pause, minPause), maxPause)
	}
	d.failing = err != nil
	d.notBefore = now.Add(d.pause)
	close(d.fetching)
	d.fetching = nil
}
