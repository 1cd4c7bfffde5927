// Package properties reads Java's files of properties.
package properties

import (
	"errors"
	"strings"

	"github.com/magiconair/properties"
)

// ErrSyntax quotes nothing, since such a file has passwords.
var ErrSyntax = errors.New(`it cannot be read as Java's properties; look for a backslash at its end, or before a "u"`)

// Parse returns the properties in a text.
func Parse(source string) (map[string]string, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(strings.ReplaceAll(source, "\r\n", "\n"))) // or a continued line would end at the second character
	if err != nil {
		return nil, ErrSyntax
	}
	return parsed.Map(), nil
}
