package auth

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/streamschema/registry/internal/text/document"
)

const hashPrefix = "sha256:"

// A token is 130 random bits, so a fast hash with no salt hides it well enough.
type tokenHash [sha256.Size]byte

// Tokens are the callers listed in a file, with a line "NAME sha256:HASH GRANT..." for each.
type Tokens struct {
	path    string
	callers atomic.Pointer[map[tokenHash]*Caller]

	mu sync.Mutex
	// seen describes the file when it was last read, and failure is what was wrong with it then.
	seen    fs.FileInfo
	failure error
}

// OpenTokens reads a file of tokens.
func OpenTokens(path string) (*Tokens, error) {
	t := &Tokens{path: path}
	return t, t.refresh()
}

// Authenticate returns the caller who has a token.
func (t *Tokens) Authenticate(token string) (*Caller, error) {
	hash := tokenHash(sha256.Sum256([]byte(token)))
	if caller := (*t.callers.Load())[hash]; caller != nil {
		return caller, nil
	}
	_ = t.refresh() // it may have been made a moment ago; Run logs a failure
	if caller := (*t.callers.Load())[hash]; caller != nil {
		return caller, nil
	}
	return nil, ErrUnknownToken
}

// Run follows changes to the file until ctx ends. While the file is broken or missing, the last
// good one holds, so that a slip in an edit does not lock every producer out.
func (t *Tokens) Run(ctx context.Context, log *slog.Logger) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for logged, loaded := "", t.callers.Load(); ; {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		if err := t.refresh(); err != nil && err.Error() != logged {
			logged = err.Error()
			log.Error("keeping the earlier tokens", "error", err)
		} else if now := t.callers.Load(); now != loaded {
			logged, loaded = "", now
			log.Info("reloaded the tokens", "count", len(*now))
		}
	}
}

// refresh reads the file if it has changed.
func (t *Tokens) refresh() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	info, err := os.Stat(t.path)
	if err != nil {
		return err
	}
	if t.seen != nil && os.SameFile(info, t.seen) && info.ModTime().Equal(t.seen.ModTime()) && info.Size() == t.seen.Size() {
		return t.failure
	}
	content, err := os.ReadFile(t.path)
	if err != nil {
		return err
	}
	if t.seen != nil && !bytes.HasSuffix(content, []byte("\n")) && time.Since(info.ModTime()).Abs() < 500*time.Millisecond {
		return t.failure // it may be half written, which could revoke a token or widen a grant
	}
	callers, err := parseTokens(t.path, content)
	if err == nil {
		t.callers.Store(&callers)
	}
	t.seen, t.failure = info, err
	return err
}

// parseTokens never quotes a line, into which someone may have pasted a token.
func parseTokens(path string, content []byte) (map[tokenHash]*Caller, error) {
	text, damage := document.Text(content)
	if damage != nil {
		return nil, fmt.Errorf("%s: %w", path, damage)
	}
	callers := map[tokenHash]*Caller{}
	// A lone CR ends a line too, lest a comment swallow the rest of the file.
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		hash, caller, err := parseLine(words)
		if err == nil && callers[hash] != nil {
			err = errors.New("an earlier line has the same token")
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		callers[hash] = caller
	}
	return callers, nil
}

// nameSyntax leaves the length to isName. A count would repeat all of Unicode's letters that many
// times, and compiling that would slow the start of every command.
var nameSyntax = regexp.MustCompile(`^[\pL\pN._@+/-]+$`)

func isName(word string) bool {
	return utf8.RuneCountInString(word) <= 128 && nameSyntax.MatchString(word)
}

func parseLine(words []string) (tokenHash, *Caller, error) {
	if len(words) < 3 {
		return tokenHash{}, nil, errors.New("expected NAME sha256:HASH GRANT..., with at least one grant")
	}
	if !isName(words[0]) {
		return tokenHash{}, nil, errors.New("a name has up to 128 letters, digits and the characters ._@+/-")
	}
	digits, marked := strings.CutPrefix(words[1], hashPrefix)
	hash, err := hex.DecodeString(digits)
	if !marked || err != nil || len(hash) != sha256.Size {
		return tokenHash{}, nil, errors.New("the second word must be sha256: and the 64 hexadecimal digits of the token's hash")
	}
	caller := &Caller{ID: "token:" + words[0], Name: words[0]}
	for i, word := range words[2:] {
		grant, err := ParseGrant(word)
		if err != nil {
			return tokenHash{}, nil, fmt.Errorf("grant %d: %w", i+1, err)
		}
		caller.Grants = append(caller.Grants, grant)
	}
	return tokenHash(hash), caller, nil
}

// CreateToken adds a new token to a file, which it creates if need be, and returns the token.
func CreateToken(path, name string, grants []string) (string, error) {
	token := "ssr_" + rand.Text()
	hash := sha256.Sum256([]byte(token))
	words := append([]string{name, hashPrefix + hex.EncodeToString(hash[:])}, grants...)
	if _, _, err := parseLine(words); err != nil {
		return "", err
	}
	existing, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if _, err := parseTokens(path, existing); err != nil {
		return "", err
	}
	line := strings.Join(words, " ") + "\n"
	switch {
	case document.UTF16Order(existing) != nil:
		return "", fmt.Errorf("%s is in UTF-16; save it as UTF-8 to add to it", path)
	case len(existing) == 0:
		line = "# NAME sha256:HASH ROLE:STREAMS[@BRANCHES]...  To revoke a token, delete its line.\n" + line
	case existing[len(existing)-1] != '\n':
		line = "\n" + line
	}
	// One appending write cannot lose another's line, or show a server half a file.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(line)
	return token, errors.Join(err, file.Sync(), file.Close())
}
