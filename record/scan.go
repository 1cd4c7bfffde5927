package record

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A token is a scalar, or the bracket that opens a list or an object. The zero token is null.
type token struct {
	// kind is '"', '0', 't', 'f', '[' or '{'.
	kind byte
	// text is a string's content, or a number as it was written.
	text []byte
}

// A scanner reads JSON without allocating. It does as little as it can: the library, whose tokens
// cost several times as much, is left to unescape, to skip faulty values and to explain bad syntax.
type scanner struct {
	in []byte
	at int
	// broken is set at bad syntax, after which nothing more is read.
	broken bool
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.in); s.at++ {
		if c := s.in[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) fail() token {
	s.broken, s.at = true, len(s.in)
	return token{}
}

func (s *scanner) expect(c byte) {
	if s.peek() == c {
		s.at++
	} else {
		s.fail()
	}
}

// more reports whether a list or an object has another item after the first n. It consumes the comma
// before that item, or else the closing bracket.
func (s *scanner) more(n int, closer byte) bool {
	if s.peek() == closer {
		s.at++
		return false
	}
	if n > 0 {
		s.expect(',')
	}
	return !s.broken
}

// name reads a member's name and the colon after it.
func (s *scanner) name() []byte {
	if s.peek() != '"' {
		return s.fail().text
	}
	name := s.quoted().text
	s.expect(':')
	return name
}

func (s *scanner) next() token {
	switch c := s.peek(); c {
	case '"':
		return s.quoted()
	case '{', '[':
		s.at++
		return token{kind: c}
	case 't':
		return s.literal("true", c)
	case 'f':
		return s.literal("false", c)
	case 'n':
		return s.literal("null", 0)
	}
	start := s.at
	length := numberLength(s.in[start:])
	digits := bytes.TrimPrefix(s.in[start:start+length], []byte("-"))
	if length == 0 || len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		return s.fail()
	}
	s.at += length
	return token{'0', s.in[start:s.at]}
}

func (s *scanner) literal(word string, kind byte) token {
	if end := s.at + len(word); end <= len(s.in) && string(s.in[s.at:end]) == word {
		s.at = end
		return token{kind: kind}
	}
	return s.fail()
}

func (s *scanner) quoted() token {
	in, start := s.in, s.at
	escaped, seen := false, byte(0)
	for i := start + 1; i < len(in); i++ {
		switch c := in[i]; {
		case c == '"':
			s.at = i + 1
			content := in[start+1 : i]
			if escaped {
				var err error
				if content, err = jsontext.AppendUnquote(nil, in[start:s.at]); err != nil {
					return s.fail()
				}
			} else if seen >= utf8.RuneSelf && !utf8.Valid(content) {
				return s.fail()
			}
			return token{'"', content}
		case c == '\\':
			escaped = true
			i++
		case c < ' ':
			return s.fail()
		default:
			seen |= c
		}
	}
	return s.fail()
}

// skipFrom passes over the whole value that starts at an offset, and returns it.
func (s *scanner) skipFrom(start int) []byte {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(s.in[start:]), jsontext.AllowDuplicateNames(true))
	value, err := decoder.ReadValue()
	if err != nil || s.broken {
		return s.fail().text
	}
	s.at = start + int(decoder.InputOffset())
	return s.in[s.at-len(value) : s.at]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// numberLength returns the length of the number that b starts with, or 0. It follows JSON, but
// allows leading zeros.
func numberLength(b []byte) int {
	i := 0
	digits := func() bool {
		start := i
		for i < len(b) && isDigit(b[i]) {
			i++
		}
		return i > start
	}
	accept := func(one, other byte) bool {
		ok := i < len(b) && (b[i] == one || b[i] == other)
		if ok {
			i++
		}
		return ok
	}
	accept('-', '-')
	if !digits() {
		return 0
	}
	if accept('.', '.') && !digits() {
		return 0
	}
	if accept('e', 'E') {
		accept('+', '-')
		if !digits() {
			return 0
		}
	}
	return i
}
