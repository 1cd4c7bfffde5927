package load

import (
	"bytes"
	"container/list"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxUploads bounds the requests that are arriving, or have arrived and wait for a share.
	maxUploads = 1024
	// uploadBytes bounds what they hold beyond their first chunks.
	uploadBytes              = 32 * mib
	firstChunk, largestChunk = 64 * kib, mib
	// senderPatience is how long a sender may take over one chunk, while others wait for the room
	// that its upload holds.
	senderPatience = 250 * time.Millisecond
)

// Sender is where a request's bytes come from.
type Sender interface {
	// Next waits for at most n more bytes. After the last it returns [io.EOF].
	Next(n int) ([]byte, error)
	// Abort makes Next fail, even if that is waiting. It is called from another goroutine.
	Abort()
}

// Receive reads a whole request, and then does as [Admit] does. ctx must be from [Limiter.Begin].
//
// A request is charged for the bytes that have arrived and not for its declared length, so a slow or silent
// sender holds next to nothing. The error is [ErrBusy] if the request was dropped for others.
func Receive(ctx context.Context, sender Sender) ([]byte, error) {
	Release(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	all, u := callOf(ctx).limiter.uploads, &upload{sender: sender, cancel: cancel}
	all.add(u)
	chunks, size, err := all.read(ctx, u)
	if err == nil {
		u.arrived.Store(true)
		err = Admit(ctx, size)
	}
	if dropped := all.remove(u); dropped {
		return nil, ErrBusy
	}
	if err != nil {
		return nil, err
	}
	if len(chunks) == 1 {
		return chunks[0], nil
	}
	return bytes.Join(chunks, nil), nil
}

// An upload is a request on its way in. uploads.mu guards the fields from place on.
type upload struct {
	sender Sender
	// cancel ends the upload's wait for room or for a share.
	cancel context.CancelFunc
	// arrived is set once the whole request has been read.
	arrived atomic.Bool

	// place is nil once the upload has been dropped or removed.
	place *list.Element
	held  int
	// waitingSince is set while an upload that holds room waits for its sender.
	waitingSince time.Time
}

type uploads struct {
	mu sync.Mutex
	// oldestFirst holds every *upload.
	oldestFirst list.List
	held        int
	// overdrawn is the one upload that may go past uploadBytes. Without it, partial requests could fill all the room,
	// and none of them could finish.
	overdrawn *upload
	// freed is closed and replaced when there is more room.
	freed chan struct{}
}

func newUploads() *uploads { return &uploads{freed: make(chan struct{})} }

// add drops another upload if there are too many.
func (us *uploads) add(u *upload) {
	us.mu.Lock()
	defer us.mu.Unlock()
	if us.oldestFirst.Len() == maxUploads {
		us.drop(us.nextToDrop())
	}
	u.place = us.oldestFirst.PushBack(u)
}

// nextToDrop returns the oldest upload that has not arrived or, if all have, the oldest.
func (us *uploads) nextToDrop() *upload {
	for place := us.oldestFirst.Front(); place != nil; place = place.Next() {
		if u := uploadAt(place); !u.arrived.Load() {
			return u
		}
	}
	return uploadAt(us.oldestFirst.Front())
}

func uploadAt(place *list.Element) *upload {
	u, _ := place.Value.(*upload)
	return u
}

// drop aborts an upload. The caller holds the lock, so that this cannot race with remove and abort a call
// that has gone on to its handler.
func (us *uploads) drop(u *upload) {
	us.oldestFirst.Remove(u.place)
	u.place = nil
	u.cancel()
	u.sender.Abort()
}

// remove frees an upload's room, and reports whether it had been dropped.
func (us *uploads) remove(u *upload) (dropped bool) {
	us.mu.Lock()
	defer us.mu.Unlock()
	if u.held > 0 {
		us.held -= u.held
		if us.overdrawn == u {
			us.overdrawn = nil
		}
		close(us.freed)
		us.freed = make(chan struct{})
	}
	if u.place == nil {
		return true
	}
	us.oldestFirst.Remove(u.place)
	return false
}

// read takes chunks that grow with what has arrived, and waits for room before each but the first.
func (us *uploads) read(ctx context.Context, u *upload) (chunks [][]byte, size int, err error) {
	for room := firstChunk; ; {
		if size == room {
			more := min(size, largestChunk)
			if err := us.awaitRoom(ctx, u, more); err != nil {
				return nil, 0, err
			}
			room += more
		}
		chunk, err := us.next(u, room-size)
		if errors.Is(err, io.EOF) {
			return chunks, size, nil
		}
		if err != nil {
			return nil, 0, err
		}
		chunks = append(chunks, chunk)
		size += len(chunk)
	}
}

// next asks the sender for more. If the upload holds room, it notes how long the sender takes.
func (us *uploads) next(u *upload, n int) ([]byte, error) {
	if u.held == 0 { // no lock is needed, since only this goroutine writes held
		return u.sender.Next(n)
	}
	us.mu.Lock()
	u.waitingSince = time.Now()
	us.mu.Unlock()

	chunk, err := u.sender.Next(n)

	us.mu.Lock()
	defer us.mu.Unlock()
	u.waitingSince = time.Time{}
	return chunk, err
}

func (us *uploads) awaitRoom(ctx context.Context, u *upload, n int) error {
	for {
		freed, ok := us.takeRoom(u, n)
		if ok {
			return nil
		}
		select {
		case <-freed:
		case <-time.After(senderPatience / 4):
			us.dropSlow()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// takeRoom reserves n bytes. If it cannot, it returns a channel that is closed when some are freed.
func (us *uploads) takeRoom(u *upload, n int) (freed <-chan struct{}, ok bool) {
	us.mu.Lock()
	defer us.mu.Unlock()
	if us.held+n > uploadBytes {
		if us.overdrawn != nil && us.overdrawn != u {
			return us.freed, false
		}
		us.overdrawn = u
	}
	us.held += n
	u.held += n
	return nil, true
}

func (us *uploads) dropSlow() {
	us.mu.Lock()
	defer us.mu.Unlock()
	for place := us.oldestFirst.Front(); place != nil; {
		u := uploadAt(place)
		place = place.Next()
		if !u.waitingSince.IsZero() && time.Since(u.waitingSince) > senderPatience {
			us.drop(u)
		}
	}
}
