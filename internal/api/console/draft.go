package console

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/schema"
)

const (
	// longestAddress is under what proxies take.
	longestAddress = 7500
	// longestPacked leaves room in an address for all else.
	longestPacked = 6000
	// longestPackable is more than can be deflated to that.
	longestPackable = 1000 * longestPacked
)

// A draft is what the editor's form holds.
type draft struct {
	Text, Reason string
	// From is the version that was edited. It is 0 if the form or the address does not say.
	From         int32
	AllowRemoval bool
}

// draftOf returns a draft of a text. Its other values have the same names in a form and in an address.
func draftOf(text string, values url.Values) (draft, error) {
	d := draft{Text: text, Reason: reasonIn(values), AllowRemoval: values.Get("removal") != ""}
	if from := values.Get("from"); from != "" {
		number, err := strconv.ParseUint(from, 10, 31)
		if err != nil {
			return d, fault.Invalid("the version that was edited", "is not a number")
		}
		d.From = int32(number)
	}
	return d, nil
}

// address returns the address of the page that checks the draft, and whether the draft fits in one.
func (d draft) address(ref string) (address string, fits bool) {
	packed, fits := pack(d.Text)
	address = to.Draft(ref, d, packed)
	return address, fits && len(address) <= longestAddress
}

// registration returns the call that the draft stands for. It holds only at the version that was edited.
func (d draft) registration(branch model.Ref) change.Register {
	return change.Register{
		Stream: branch.Stream, Branch: branch.Branch, Schema: schema.Inspect([]byte(d.Text), schema.JSON),
		ExpectedVersion: d.From, AllowRemoval: d.AllowRemoval,
	}
}

// call returns the command line's form of [draft.registration].
func (d draft) call(verdict change.Verdict) call {
	c := registering(verdict, verdict.Against.Stream+".json")
	c.reason = d.Reason
	if d.AllowRemoval {
		return c.with("--allow-removal")
	}
	return c
}

// reasonIn returns the reason that was typed in a form, as one line.
func reasonIn(form url.Values) string { return strings.Join(strings.Fields(form.Get("reason")), " ") }

// readForm returns a posted form of up to limit bytes, once the server has room to work on it.
func readForm(w http.ResponseWriter, r *http.Request, limit int64) (url.Values, error) {
	body, err := api.ReadBody(w, r, limit)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, fault.Invalid("the form", "is damaged")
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
		return "", fault.Invalid("the link's draft", "is longer than %d characters", longestPacked)
	}
	size, err := io.Copy(io.Discard, inflate())
	if err != nil {
		return "", fault.Invalid("the link's draft", "is damaged; it may have been cut short")
	}
	if err := load.Admit(ctx, int(size)); err != nil {
		return "", err
	}
	draft, err := io.ReadAll(inflate())
	return string(draft), err
}
