package webhook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/testkit/must"
)

func readHooks(t *testing.T, content string) ([]Hook, error) {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{"hooks": content, "short": "SECRETAA", "address": "https://example.com/SECRET\r\n"} {
		must.Do(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return ReadFile(filepath.Join(folder, "hooks"))
}

func TestAFileChoosesEvents(t *testing.T) {
	hook := must.Get(readHooks(t, `{"console_url": "http://registry:8081/ui/", "webhooks": [
		{"name": "a", "format": "slack", "url_file": "address", "streams": ["shop.*", "orders"], "kinds": ["proposal-*", "BRANCH_RESET"]}]}`))(t)[0]
	if hook.url != "https://example.com/SECRET" || hook.consoleURL != "http://registry:8081" {
		t.Errorf("read %+v", hook)
	}
	for _, c := range []struct {
		stream string
		kind   model.EventKind
		want   bool
	}{
		{"shop.carts", model.ProposalRejected, true},
		{"orders", model.BranchReset, true},
		{"orders2", model.BranchReset, false},
		{"orders", model.BranchMerged, false},
	} {
		if hook.wants(model.Event{Stream: c.stream, Kind: c.kind}) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestABadFileIsRefusedWithoutItsSecrets(t *testing.T) {
	const head, slack = "console_url: https://example.com\nwebhooks:\n- ", "name: a, format: slack, url: 'https://example.com/SECRET'"
	for content, want := range map[string]string{
		"webhooks: []": "console_url is missing",
		"console_url: https://example.com/SECRET":                               "with no path",
		head + "{name: a, format: slack}":                                       "either url or url_file",
		head + "{name: a, format: slack, url: 'http://example.com/SECRET'}":     "must be an https://",
		head + "{name: a, format: slack, url: 'https://u:SECRET@example.com/'}": "no user",
		head + "{name: a, format: slack, url_file: SECRET}":                     "cannot be read",
		head + "{name: 'https://SECRET', format: slack, url_file: address}":     "a name has",
		head + "{name: a, url_file: address}":                                   "write format: slack",
		head + "{name: a, url_file: address, secret_file: short}":               "at least 24 bytes",
		head + "{name: a, url_file: address, format: SECRET}":                   "standard or slack",
		head + "{" + slack + ", url_file: address}":                             "either url or url_file",
		head + "{" + slack + ", secret_file: short}":                            "is not signed",
		head + "{" + slack + ", stream: a}":                                     `did you mean "streams"`,
		head + "{" + slack + ", streams: []}":                                   "streams is empty",
		head + "{" + slack + ", streams: a@SECRET}":                             "a stream's name",
		head + "{" + slack + ", kinds: branch-rest}":                            `did you mean "branch-reset"`,
		head + "{" + slack + ", timeout: 10}":                                   "from 1s to 60s",
		head + "{" + slack + "}\n- {" + slack + "}":                             "the same name",
	} {
		if _, err := readHooks(t, content); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s\nerr = %v, want %q", content, err, want)
		}
	}
}
