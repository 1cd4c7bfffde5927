package document

import (
	"fmt"
	"strings"
)

// The YAML library builds its whole tree, at several hundred bytes a value, before it returns any of
// it. So these limits are checked on the text, before the library sees it.
const (
	// maxYAMLMarks has room for the widest schema, whose 20,000 fields need 6 to 17 marks each.
	maxYAMLMarks = 350_000
	// maxTagDirectiveBytes is small because the library copies a %TAG's prefix into each tag that uses it.
	maxTagDirectiveBytes = 256
)

// checkYAMLSize refuses a text that may cost too much to parse.
func checkYAMLSize(source string) *Error {
	marks, directiveBytes := 0, 0
	previous := byte(0) // the last visible ASCII character
	for i := range len(source) {
		if isYAMLMark(source, i, previous) {
			marks++
		}
		if c := source[i]; c == ',' || c == '[' || c == '{' {
			marks++ // these count twice, as the library may queue every token between two brackets
		}
		if c := source[i]; ' ' < c && c <= '~' {
			previous = c
		}
		if marks > maxYAMLMarks {
			return &Error{
				At: positionIn(source, i), OverLimit: true, Hint: "write it as JSON, or move bulky metadata elsewhere",
				Message: fmt.Sprintf("the YAML has more than %d punctuation marks", maxYAMLMarks),
			}
		}
		if source[i] == '%' && strings.HasPrefix(source[i:], "%TAG") && startsLine(source, i) {
			line, _, _ := strings.Cut(source[i:], "\n")
			directiveBytes += len(line)
		}
		if directiveBytes > maxTagDirectiveBytes {
			return &Error{
				At: positionIn(source, i), OverLimit: true, Hint: "remove them",
				Message: fmt.Sprintf("the %%TAG directives are longer than %d bytes", maxTagDirectiveBytes),
			}
		}
	}
	return nil
}

// isYAMLMark reports whether the byte at i may bring in a value, an anchor, a tag or a comment. It
// cannot tell whether the byte is inside a string or a comment, and so errs towards yes.
func isYAMLMark(source string, i int, previous byte) bool {
	switch source[i] {
	case ',', ':', '?', '[', '{', '&', '*', '!':
		return true
	case '"', '\'': // the library scans a whole row of strings before it misses the commas between them
		return previous == '"' || previous == '\''
	case '.', '%': // the end of a document, or a directive
		return startsLine(source, i)
	case '#':
		return i == 0 || source[i-1] != '#'
	case '-': // only before white space, which outside ASCII is one of three line breaks
		rest := source[i+1:]
		return rest == "" || rest[0] <= ' ' || rest[0] == "\u0085"[0] || rest[0] == "\u2028"[0]
	}
	return false
}

// startsLine reports whether the byte at i follows one of YAML's line breaks, or starts the text.
func startsLine(source string, i int) bool {
	for _, lineBreak := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029"} {
		if strings.HasSuffix(source[:i], lineBreak) {
			return true
		}
	}
	return i == 0
}
