package output

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/schema"
)

// A Renderer prints a command's results in one format. A command gives each result twice: as data, to
// Message or Value, and in words, to Text, Notes or Findings. The renderer prints the form that it is for.
type Renderer interface {
	// Message prints a result that is a message of the API, and Value prints any other.
	Message(m proto.Message, extra ...Member)
	Value(value any)

	// Text returns the printer for a result in words. Notes returns the one for remarks about it, such
	// as that a list is empty.
	Text() *Printer
	Notes() *Printer
	// Findings prints the findings of a result.
	Findings(r Report)
	// Causes prints findings that are grouped by what to do about them.
	Causes(causes []Cause)
	// ConversionFindings prints findings on standard error, as standard output holds the converted schema.
	ConversionFindings(file string, findings schema.Findings)
	// Failure marks a file as the cause of an error, which the command prints itself.
	Failure(file, reason, message string)
	// SetSubject names what the findings that follow are about, if they have no file. Empty names nothing.
	SetSubject(subject string)

	// These four are given only once, and every format prints them.

	// RecordFindings prints the faults of a record, or the warnings about valid ones.
	RecordFindings(to *Printer, file string, findings schema.Findings, valid bool)
	// Skipped prints why parts of a source were left out. Each finding's path names its part.
	Skipped(findings schema.Findings)
	// Warning prints a warning about a file, whose name may be empty.
	Warning(file, rule, message, hint string)
	// Summary prints the last line of a command that has many results.
	Summary(format string, args ...any)

	// AllowsPrompts reports whether a command may stop to ask a question.
	AllowsPrompts() bool
	// NeedsSchemaText reports whether a schema is printed from its JSON text, which a call must ask for.
	NeedsSchemaText() bool
}

// A Report is the findings about one schema.
type Report struct {
	// File is empty if the schema did not come from a file.
	File     string
	Findings schema.Findings
	// Omitted counts the findings that the server left out.
	Omitted int32
	// Refused is false if the change went through in spite of its findings, or would.
	Refused bool
}

// A Format is a value of --output.
type Format string

// formats lists the formats. The first is the default. purpose follows the name in the flag's help.
var formats = []struct {
	name     Format
	purpose  string
	renderer func(stdout, stderr *Printer) Renderer
}{
	{"text", "", newText},
	{"json", "", newJSON},
	{"github", " for pull-request annotations", newGitHub},
}

// Formats returns all the formats, with the default first.
func Formats() (names []Format) {
	for _, format := range formats {
		names = append(names, format.name)
	}
	return names
}

// FormatsHelp lists the formats in a sentence.
func FormatsHelp() string {
	var phrases []string
	for _, format := range formats {
		phrases = append(phrases, string(format.name)+format.purpose)
	}
	last := len(phrases) - 1
	return strings.Join(phrases[:last], ", ") + ", or " + phrases[last]
}

// Renderer returns the format's renderer. The format must be one of [Formats].
func (f Format) Renderer(stdout, stderr *Printer) Renderer {
	return formats[slices.Index(Formats(), f)].renderer(stdout, stderr)
}
