package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// isInvisible reports whether a character outside ASCII shows as a space, or as nothing.
func isInvisible(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

// describeInvisible names such a character for a message.
func describeInvisible(r rune) string {
	name := "an invisible character"
	switch {
	case r == '\u00A0', r == '\u2007', r == '\u202F':
		name = "a no-break space"
	case r == '\u200B', r == '\uFEFF':
		name = "a zero-width space"
	case r == '\u3000':
		name = "an ideographic space"
	case unicode.Is(unicode.Zs, r):
		name = "a typographic space"
	}
	return fmt.Sprintf("%s (%U)", name, r)
}

// LookAlikeSpace returns the first place where YAML needs a plain space and has a character that only
// looks like one, or nil. YAML takes such a character for text, so it is a fault only in a text that has
// been refused.
func LookAlikeSpace(data []byte) *Error {
	if bytes.IndexFunc(data, isInvisible) < 0 { // most texts end here, without being copied
		return nil
	}
	source, err := decode(data)
	if err != nil {
		return nil
	}
	return lookAlikeSpace(source)
}

func lookAlikeSpace(source string) *Error {
	offset := 0
	for line := range strings.Lines(source) {
		previous := '\n' // the last character that is not a plain space
		for i, r := range line {
			if strings.ContainsRune(`"'#`, r) { // a string or a comment may hold anything
				break
			}
			if isInvisible(r) && strings.ContainsRune("\n-:,[]{}", previous) {
				return &Error{
					At: positionIn(source, offset+i), Message: "YAML does not take " + describeInvisible(r) + " for a space",
					Hint: "replace it, and any others like it, with a plain space",
				}
			}
			if r != ' ' {
				previous = r
			}
		}
		offset += len(line)
	}
	return nil
}
