// Package jsonl splits a stream of JSON records, of any size, as people save it: JSON Lines, one
// top-level array, or indented objects one after another.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/transform"

	"github.com/streamschema/registry/internal/text/document"
)

// ErrLayout is returned when the rest of a file cannot be split into records.
var ErrLayout = errors.New("the file cannot be read further")

const (
	space         = " \t\r\n"
	byteOrderMark = "\uFEFF"
)

// Each calls visit with every record and the line that it starts on. It does not check that a record
// is JSON. The bytes are valid only until visit returns. A record longer than limit is cut short, but
// stays longer than limit, so that the caller can tell.
func Each(r io.Reader, limit int, visit func(line int, record []byte)) error {
	in := bufio.NewReaderSize(r, 64<<10)
	head, _ := in.Peek(3)
	if bytes.HasPrefix(head, []byte{0x1F, 0x8B}) {
		return fmt.Errorf("%w: it is compressed; pipe it through gunzip, and give - as the file", ErrLayout)
	}
	if utf16 := document.UTF16Order(head); utf16 != nil {
		in = bufio.NewReaderSize(transform.NewReader(in, document.UTF16Decoder(utf16)), 64<<10)
	}
	head, _ = in.Peek(3)
	if string(head) == byteOrderMark {
		_, _ = in.Discard(len(head))
	}
	s := splitter{in: in, limit: limit, line: 1, visit: visit}
	first, err := s.skipSpace()
	if err != nil {
		return unlessEOF(err)
	}
	head, _ = in.Peek(256)
	// What follows the first bracket tells the layouts apart.
	next := string(bytes.TrimLeft(head[1:], " \t")) + "\n"
	switch {
	case first == '[' && strings.ContainsAny(next[:1], "{]\r\n"):
		return s.array()
	case first == '{' && strings.ContainsAny(next[:1], "\r\n"):
		return s.objects()
	}
	return s.lines()
}

type splitter struct {
	in     *bufio.Reader
	limit  int
	line   int
	record []byte
	visit  func(line int, record []byte)
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *splitter) lines() error {
	// A line's end and a byte-order mark, as where files were joined, do not count towards the limit.
	room := s.limit + len(byteOrderMark+"\r\n") + 1
	for ; ; s.line++ {
		line, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			s.record = append(s.record[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) {
				line, err = s.in.ReadSlice('\n')
				free := max(room-len(s.record), 0)
				s.record = append(s.record, line[:min(len(line), free)]...)
			}
			line = s.record
		}
		if unlessEOF(err) != nil {
			return err
		}
		if len(line) < room {
			line = bytes.Trim(bytes.TrimPrefix(line, []byte(byteOrderMark)), space)
		}
		if len(line) > 0 {
			s.visit(s.line, line)
		}
		if err != nil {
			return nil
		}
	}
}

// skipSpace returns the next byte that is not white space, and leaves it unread.
func (s *splitter) skipSpace() (byte, error) {
	for {
		switch c, err := s.in.ReadByte(); {
		case err != nil:
			return 0, err
		case c == '\n':
			s.line++
		case c != ' ' && c != '\t' && c != '\r':
			return c, s.in.UnreadByte()
		}
	}
}

func (s *splitter) objects() error {
	for {
		if _, err := s.skipSpace(); err != nil {
			return unlessEOF(err)
		}
		start := s.line
		if _, err := s.value(false); errors.Is(err, io.EOF) {
			return fmt.Errorf("%w: the record on line %d never ends, and may hide others", ErrLayout, start)
		} else if err != nil {
			return err
		}
	}
}

func (s *splitter) array() error {
	_, _ = s.in.Discard(1)
	next, err := s.skipSpace()
	if next == ']' {
		_, _ = s.in.Discard(1)
	}
	for err == nil && next != ']' {
		if _, err = s.skipSpace(); err == nil {
			next, err = s.value(true)
		}
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: it ends on line %d, before its array does", ErrLayout, s.line)
	} else if err != nil {
		return err
	}
	if _, err := s.skipSpace(); err != nil {
		return unlessEOF(err)
	}
	return fmt.Errorf("%w: more text follows its array, on line %d", ErrLayout, s.line)
}

// value visits the next record, and returns the byte that ends it: in an array a comma or the
// closing bracket, and otherwise the record's own last byte.
func (s *splitter) value(inArray bool) (end byte, err error) {
	start, depth, inString, escaped := s.line, 0, false, false
	s.record = s.record[:0]
	for done := false; !done; {
		if end, err = s.in.ReadByte(); err != nil {
			break
		}
		if inArray && depth == 0 && !inString && (end == ',' || end == ']') {
			break
		}
		if len(s.record) <= s.limit {
			s.record = append(s.record, end)
		}
		switch {
		case end == '\n': // no string spans lines, so a lost quote spoils no more than its own record
			s.line++
			inString, escaped = false, false
		case escaped:
			escaped = false
		case inString:
			inString = end != '"'
			escaped = end == '\\'
		case end == '"':
			inString = true
		case end == '{', end == '[':
			depth++
		case end == '}', end == ']':
			depth = max(depth-1, 0)
			done = depth == 0 && !inArray
		}
	}
	if len(s.record) <= s.limit {
		s.record = bytes.TrimRight(s.record, space)
	}
	s.visit(start, s.record)
	return end, err
}
