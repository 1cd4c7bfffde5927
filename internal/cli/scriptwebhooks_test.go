package cli_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamschema/registry/internal/testkit/webhooktest"
	"github.com/streamschema/registry/internal/webhook"
)

// An inbox has the posts that a script has received and not yet matched.
type inbox struct {
	receiver *webhooktest.Receiver
	posts    []webhooktest.Post
}

// receiveWebhooks reads a script's webhooks.yaml, if it has one. There, $RECEIVER is the URL of a receiver.
func receiveWebhooks(tb testing.TB, env *testscript.Env) ([]webhook.Hook, error) {
	tb.Helper()
	path := filepath.Join(env.WorkDir, "webhooks.yaml")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	receiver := webhooktest.Start(tb)
	env.Values["inbox"] = &inbox{receiver: receiver}
	if err := os.WriteFile(path, bytes.ReplaceAll(content, []byte("$RECEIVER"), []byte(receiver.URL)), 0o600); err != nil {
		return nil, err
	}
	return webhook.ReadFile(path)
}

// awaitDelivery is the command "delivered PATH REGEXP". It waits for a post to that path whose body
// matches, and makes that body the standard output. A post matches only once.
func awaitDelivery(ts *testscript.TestScript, negated bool, args []string) {
	in, ok := ts.Value("inbox").(*inbox)
	if !ok || negated || len(args) != 2 {
		ts.Fatalf("usage: delivered PATH REGEXP, in a script that has a webhooks.yaml")
	}
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	for {
		if i := slices.IndexFunc(in.posts, func(p webhooktest.Post) bool { return p.Path == args[0] && pattern.Match(p.Body) }); i >= 0 {
			_, err := ts.Stdout().Write(in.posts[i].Body)
			ts.Check(err)
			in.posts = slices.Delete(in.posts, i, i+1)
			return
		}
		post := in.receiver.Next(ts.Fatalf)
		ts.Logf("posted to %s: %s", post.Path, post.Body)
		in.posts = append(in.posts, post)
	}
}
