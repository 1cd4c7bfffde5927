package output

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// StdinName stands for standard input where a file's name is printed.
const StdinName = "<stdin>"

var (
	messageEscaper  = strings.NewReplacer("%", "%25", "##[", "## [")
	propertyEscaper = strings.NewReplacer("%", "%25", "##[", "## [", ":", "%3A", ",", "%2C")
)

func escapeMessage(s string) string  { return messageEscaper.Replace(text.Printable(s)) }
func escapeProperty(s string) string { return propertyEscaper.Replace(text.Printable(s)) }

// annotation prints a finding as a GitHub Actions workflow command.
func (p *Printer) annotation(file string, f schema.Finding) {
	var properties []string
	if file != "" && file != StdinName {
		properties = append(properties, "file="+escapeProperty(inWorkspace(file)))
		if f.Line > 0 {
			properties = append(properties, fmt.Sprintf("line=%d,col=%d", f.Line, f.Column))
		}
	} else if p.subject != "" {
		f.Message = p.subject + ": " + f.Message
	}
	properties = append(properties, "title="+escapeProperty(strings.TrimSpace(f.Rule+" "+f.Path)))
	level := "error"
	if f.Severity == schema.Warning {
		level = "warning"
	}
	message := escapeMessage(f.Message)
	if f.Hint != "" {
		message += "%0A" + escapeMessage(f.Hint)
	}
	p.write(fmt.Sprintf("::%s %s::%s\n", level, strings.Join(properties, ","), message))
}

// inWorkspace returns a file's path from the repository's root, which is how GitHub knows it.
func inWorkspace(file string) string {
	if absolute, err := filepath.Abs(file); err == nil {
		relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute)
		if err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(file))
}
