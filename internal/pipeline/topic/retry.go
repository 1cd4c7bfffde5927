package topic

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

const retryPause = 100 * time.Millisecond

// retry repeats a call for as long as Kafka says that it may yet succeed, as after an election, and time is left.
func (c *Cluster) retry(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	err := call(ctx)
	for kerr.IsRetriable(err) {
		select {
		case <-ctx.Done():
			return c.explain(err)
		case <-time.After(retryPause):
		}
		if next := call(ctx); next == nil || ctx.Err() == nil { // or else the earlier error says more
			err = next
		}
	}
	return c.explain(err)
}

// explain puts the errors that people can mend into plain words.
func (c *Cluster) explain(err error) error {
	_, isDenied := errors.AsType[*kadm.AuthError](err)
	switch {
	case isDenied || errors.Is(err, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("the brokers deny this user a right to the topic: %w", err)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the brokers gave no answer within %s: %w", c.timeout, err)
	}
	return err
}
