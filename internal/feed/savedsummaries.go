package feed

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/store"
)

// The summaries of long epochs are saved, so that a server's first check need not read every version.
const (
	// longEpoch is the number of versions from which a summary is quicker to read than they are.
	longEpoch = 32
	// mostUnsaved is how many versions a saved summary may lack before it is saved again.
	mostUnsaved = 8
	// saveInterval bounds the work that saving gives the database.
	saveInterval = 250 * time.Millisecond
	// largestSaved is in a summary's estimated bytes of memory.
	largestSaved = 16 << 20
)

// loadSaved takes the saved summary, if that has more versions. It needs the lock held.
// One that goes past the head is no use: a failover could lose the rest, and this view would never know.
func (s *epochSummary) loadSaved(ctx context.Context, head int32) error {
	saved, err := s.view.feed.store.Summary(ctx, s.epoch)
	if err != nil || saved.Last <= s.last || saved.Last > head {
		return err
	}
	summary, err := compat.LoadSummary(saved.Body)
	if err != nil {
		s.view.feed.log.Warn("a saved summary is damaged, and is made again", "stream", s.epoch.Stream, "branch", s.epoch.Branch, "error", err)
		return nil
	}
	s.summary, s.last, s.saved = summary, saved.Last, saved.Last
	return nil
}

// saveSoon queues the summary to be saved, if that is worth it. It needs the lock held.
func (s *epochSummary) saveSoon() {
	if s.queued || s.last-s.epoch.Start < longEpoch || s.last-s.saved < mostUnsaved || s.summary.Bytes() > largestSaved {
		return
	}
	select {
	case s.view.feed.unsaved <- s:
		s.queued = true
	default: // its next check asks again
	}
}

// saveSummaries saves those that are queued, until ctx ends.
func (f *Feed) saveSummaries(ctx context.Context) {
	for {
		select {
		case <-time.After(saveInterval):
		case <-ctx.Done():
			return
		}
		select {
		case s := <-f.unsaved:
			if err := s.save(ctx); err != nil {
				f.log.Debug("could not save a summary", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *epochSummary) save(ctx context.Context) error {
	s.mu.Lock()
	body, err := s.summary.Save()
	last := s.last
	s.saved, s.queued = last, false
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.view.feed.store.SaveSummary(ctx, s.epoch, store.SavedSummary{Last: last, Body: body}, s.view.Position())
}
