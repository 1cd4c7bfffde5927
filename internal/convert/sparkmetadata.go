package convert

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// sparkMetadata returns a field's metadata in a form that Spark loads, and warns if that differs.
//
// Spark holds a number as a long or a double. It takes a list's type from the first item, and throws
// if another item differs, or if the items are lists or nulls.
func (w *writer) sparkMetadata(m schema.Metadata) document.Node {
	if m.IsZero() {
		return metadataNode(m)
	}
	source := m.String()
	fitter := sparkFitter{source: source, decoder: jsontext.NewDecoder(bytes.NewBufferString(source)), out: make([]byte, 0, len(source))}
	fitter.object()
	if fitter.changes == 0 {
		return metadataNode(m)
	}
	message := "in the metadata, " + strings.Join(fitter.described, "; ")
	if rest := fitter.changes - len(fitter.described); rest > 0 {
		message += "; and " + text.Count(rest, "more value") + " likewise"
	}
	w.report(loss, nil, message, "Spark loads only lists of strings, booleans, objects, longs or doubles, each of one kind")
	return document.Verbatim(string(fitter.out))
}

// A sparkKind is what Spark takes a JSON value for.
type sparkKind uint8

// The kinds are bits, so that those of a list's items make a set.
const (
	sparkString sparkKind = 1 << iota
	sparkBoolean
	sparkObject
	// sparkSmallLong is a long that a double holds exactly.
	sparkSmallLong
	sparkLargeLong
	sparkDouble
	// sparkUnfit is a value that no list of Spark's can hold.
	sparkUnfit
)

func sparkNumberKind(number string) sparkKind {
	const exactInDouble = 1 << 53
	if strings.ContainsAny(number, ".eE") {
		// Zero is written as "0", so a zero here is a number too small for a double.
		if value, err := strconv.ParseFloat(number, 64); err != nil || value == 0 {
			return sparkUnfit
		}
		return sparkDouble
	}
	switch value, err := strconv.ParseInt(number, 10, 64); {
	case err != nil:
		return sparkUnfit // Spark would keep its low 64 bits
	case value < -exactInDouble || value > exactInDouble:
		return sparkLargeLong
	}
	return sparkSmallLong
}

// A sparkFitter copies canonical metadata, and rewrites the values that Spark cannot load. It builds no
// tree. Canonical metadata is valid JSON with no spaces, so no read can fail.
type sparkFitter struct {
	source  string
	decoder *jsontext.Decoder
	out     []byte
	// changes counts the rewritten values, and described says what happened to the first few.
	changes   int
	described []string
}

// copyToken copies the next token, with the comma or colon before it.
func (f *sparkFitter) copyToken() (token string) {
	start := f.decoder.InputOffset()
	_, _ = f.decoder.ReadToken()
	return f.copyFrom(start)
}

// copyValue copies the next value, with the comma or colon before it.
func (f *sparkFitter) copyValue() (value string) {
	start := f.decoder.InputOffset()
	_ = f.decoder.SkipValue()
	return f.copyFrom(start)
}

func (f *sparkFitter) copyFrom(start int64) string {
	read := f.source[start:f.decoder.InputOffset()]
	f.out = append(f.out, read...)
	return strings.TrimLeft(read, ",:")
}

func (f *sparkFitter) object() {
	f.copyToken()
	for f.decoder.PeekKind() == '"' {
		name := f.copyToken()
		switch f.decoder.PeekKind() {
		case '{':
			f.object()
		case '[':
			f.list(name)
		case '0':
			if number := f.copyValue(); sparkNumberKind(number) == sparkUnfit {
				f.out = f.out[:len(f.out)-len(number)]
				f.writeAsText(name, number)
			}
		default:
			f.copyValue()
		}
	}
	f.copyToken()
}

func (f *sparkFitter) list(name string) {
	f.copyToken()
	start, outStart, changes := f.decoder.InputOffset()-1, len(f.out)-1, f.changes
	var kinds sparkKind
	for f.decoder.PeekKind() != ']' {
		kinds |= f.item()
	}
	f.copyToken()
	switch kinds {
	case 0, sparkString, sparkBoolean, sparkObject, sparkDouble, sparkSmallLong, sparkLargeLong, sparkSmallLong | sparkLargeLong:
		return
	case sparkUnfit:
	}
	// The whole list is written again, which undoes any change inside it.
	f.out, f.changes = f.out[:outStart], changes
	f.described = f.described[:min(changes, len(f.described))]
	list := f.source[start:f.decoder.InputOffset()]
	if kinds == sparkSmallLong|sparkDouble {
		f.writeAsDoubles(name, list)
	} else {
		f.writeAsText(name, list)
	}
}

func (f *sparkFitter) item() sparkKind {
	kind := f.decoder.PeekKind()
	if kind == '{' {
		f.object()
		return sparkObject
	}
	value := f.copyValue()
	switch kind {
	case '"':
		return sparkString
	case 't', 'f':
		return sparkBoolean
	case '0':
		return sparkNumberKind(value)
	default:
		return sparkUnfit
	}
}

func (f *sparkFitter) writeAsText(name, value string) {
	f.out, _ = jsontext.AppendQuote(f.out, value) // the value is valid UTF-8
	f.noteChange(name, "becomes a string that holds its JSON")
}

func (f *sparkFitter) writeAsDoubles(name, list string) {
	separator := byte('[')
	for number := range strings.SplitSeq(strings.Trim(list, "[]"), ",") {
		f.out = append(f.out, separator)
		f.out = append(f.out, number...)
		if sparkNumberKind(number) != sparkDouble {
			f.out = append(f.out, ".0"...)
		}
		separator = ','
	}
	f.out = append(f.out, ']')
	f.noteChange(name, "has its whole numbers written as doubles")
}

func (f *sparkFitter) noteChange(quotedName, what string) {
	const mostDescribed, longestName = 5, 60
	f.changes++
	if len(f.described) < mostDescribed {
		f.described = append(f.described, text.Shorten(quotedName, longestName)+" "+what)
	}
}
