package console

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/registry"
)

const (
	// longestPacked keeps a URL with a draft in it under what proxies take.
	longestPacked = 6000
	// longestPackable is more than can be deflated to that.
	longestPackable = 1000 * longestPacked
)

// readForm returns a posted form of up to limit bytes, once the server has room to work on it.
func readForm(w http.ResponseWriter, r *http.Request, limit int64) (url.Values, error) {
	body, err := api.ReadBody(w, r, limit)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, registry.Invalid("the form", "is damaged")
	}
	return form, nil
}

// pack returns a draft as it stands in a URL, and whether it fits one.
func pack(draft string) (packed string, fits bool) {
	if len(draft) > longestPackable {
		return "", false
	}
	// Nothing here can fail, since all is in memory.
	var deflated bytes.Buffer
	w, _ := flate.NewWriter(&deflated, flate.DefaultCompression)
	_, _ = io.WriteString(w, draft)
	_ = w.Close()
	packed = base64.RawURLEncoding.EncodeToString(deflated.Bytes())
	return packed, len(packed) <= longestPacked
}

// unpack undoes [pack]. It first counts the draft's bytes, and waits for room to work on so many.
func unpack(ctx context.Context, packed string) (string, error) {
	inflate := func() io.Reader {
		return flate.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed)))
	}
	if len(packed) > longestPacked {
		return "", registry.Invalid("the link's draft", "is longer than %d characters", longestPacked)
	}
	size, err := io.Copy(io.Discard, inflate())
	if err != nil {
		return "", registry.Invalid("the link's draft", "is damaged; it may have been cut short")
	}
	if err := load.Admit(ctx, int(size)); err != nil {
		return "", err
	}
	draft, err := io.ReadAll(inflate())
	return string(draft), err
}
