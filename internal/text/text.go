// Package text prepares users' text for messages: it shortens, quotes and escapes it.
package text

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// quoteLimit keeps a message readable, and its size independent of the input's.
const quoteLimit = 80

// Shorten cuts s to at most limit bytes, at a character boundary, and marks the cut with "…".
func Shorten(s string, limit int) string {
	const mark = "…"
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(mark), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

// Quote returns s shortened and in double quotes, with what cannot be printed escaped.
func Quote(s string) string {
	return strconv.Quote(Shorten(s, quoteLimit))
}

// Printable returns s as one line that cannot drive a terminal: control characters, direction
// overrides and stray bytes are spelled as Go escapes.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, Unsafe) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if Unsafe(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Unsafe reports whether printing r could move the cursor, drive a terminal or reorder a line.
func Unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// ShellWord returns s as one word for a POSIX shell, quoted only if it must be.
func ShellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/@:,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count returns n with its noun, which takes an "s" unless n is 1.
func Count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// Ref spells a stream, and a branch and a version's number if they are given: orders@dev:3.
func Ref(stream, branch string, number int32) string {
	if branch != "" {
		stream += "@" + branch
	}
	if number != 0 {
		stream += ":" + strconv.Itoa(int(number))
	}
	return stream
}

// ReasonFlag stands for the reason in a command that is suggested. If the command is pasted as it is,
// the shell refuses it, where a placeholder would be recorded as the reason for ever.
const ReasonFlag = `--reason "${REASON:?}"`

// Age returns a span of time in its largest unit, up to days.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return Count(int64(d/day), "day")
	case d >= time.Hour:
		return Count(int64(d/time.Hour), "hour")
	}
	return Count(int64(max(d, 0)/time.Minute), "minute")
}
