package text

import "strings"

// IsPattern reports whether s has a *, which in a pattern stands for any run of characters.
func IsPattern(s string) bool { return strings.Contains(s, "*") }

// PatternPrefix returns what all names that match a pattern start with.
func PatternPrefix(pattern string) string {
	prefix, _, _ := strings.Cut(pattern, "*")
	return prefix
}

// Matches is path.Match with * alone, which here spans slashes too.
func Matches(pattern, name string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
	}
}
