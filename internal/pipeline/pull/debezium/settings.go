package debezium

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/properties"
)

// settings reads a connector's settings one by one, and keeps the first error. The file has passwords,
// and a slip such as a stray backslash can make one a part of any value. So no error quotes a value.
type settings struct {
	values map[string]string
	err    error
}

// opensObject matches a line that starts a JSON object, and so no property.
var opensObject = regexp.MustCompile(`(?m)^\s*\{`)

// parse reads Kafka Connect's JSON, with the settings at the top or under "config", or Java's properties.
func parse(content []byte) (*settings, error) {
	source, fault := document.Text(content)
	if fault != nil {
		return nil, fault
	}
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("it is empty")
	}
	if !opensObject.MatchString(source) {
		values, err := properties.Parse(source)
		if err != nil {
			return nil, fmt.Errorf("it is not JSON, and %w", err)
		}
		return &settings{values: values}, nil
	}
	root, fault := document.ReadCommentedJSON([]byte(source))
	if fault != nil {
		return nil, fmt.Errorf("its JSON is not valid at line %d, column %d", fault.At.Line, fault.At.Column)
	}
	values := map[string]string{}
	for _, member := range cmp.Or(root.Member("config"), root).Children {
		if member.Kind == document.Object || member.Kind == document.Array {
			return nil, fmt.Errorf("at line %d, a setting is %v, and Kafka Connect takes only a string, a number or a boolean", member.At.Line, member.Kind)
		}
		if member.Kind != document.Null {
			values[member.Name] = member.Text
		}
	}
	return &settings{values: values}, nil
}

func (s *settings) fail(name, problem string) {
	s.err = cmp.Or(s.err, fmt.Errorf("the setting %s %s", name, problem))
}

// placeholder matches what a worker's config provider would replace, such as ${env:NAME}.
var placeholder = regexp.MustCompile(`\$\{[^}]*:[^}]*\}`)

// text returns a setting, or "" if it is not there.
func (s *settings) text(name string) string {
	value := strings.TrimSpace(s.values[name])
	if placeholder.MatchString(value) {
		s.fail(name, "comes from a config provider, which only the worker can ask; write its value into the file")
		return ""
	}
	return value
}

// choice returns a setting that has one of some values, in any case. The first is the default.
func (s *settings) choice(name string, values ...string) string {
	value := cmp.Or(strings.ToLower(s.text(name)), values[0])
	if !slices.Contains(values, value) {
		s.fail(name, "must be one of "+strings.Join(values, ", "))
		return values[0]
	}
	return value
}

func (s *settings) flag(name string, ifAbsent bool) bool {
	return s.choice(name, strconv.FormatBool(ifAbsent), strconv.FormatBool(!ifAbsent)) == "true"
}

func (s *settings) number(name string, ifAbsent int) int {
	value, err := strconv.Atoi(cmp.Or(s.text(name), strconv.Itoa(ifAbsent)))
	if err != nil {
		s.fail(name, "must be a whole number")
	}
	return value
}

// matching returns a setting that is empty or has a shape, and so is safe to print.
func (s *settings) matching(name string, shape *regexp.Regexp, what string) string {
	value := s.text(name)
	if value != "" && !shape.MatchString(value) {
		s.fail(name, "must be "+what)
		return ""
	}
	return value
}

var className = regexp.MustCompile(`^[\w.$]+$`)

func (s *settings) class(name string) string {
	return s.matching(name, className, "the name of a class")
}

// list returns the items of a setting, which has commas between them.
func (s *settings) list(name string) (items []string) {
	for item := range strings.SplitSeq(s.text(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// compile reads a regular expression that is a part of a setting. After an error, it returns one that matches nothing.
func (s *settings) compile(name, expression string) *regexp.Regexp {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		s.fail(name, "has a regular expression that is not valid, or that looks around or refers back, which cannot be read here")
		return regexp.MustCompile(`[^\s\S]`)
	}
	return compiled
}

// namePattern reads a regular expression as Debezium does: for a whole name, in any case.
func (s *settings) namePattern(name, expression string) *regexp.Regexp {
	return s.compile(name, `(?i)^(?:`+expression+`)$`)
}

// listedPattern matches one expression of a list. A comma is a part of it only after a backslash.
var listedPattern = regexp.MustCompile(`(?:\\.|[^,])+`)

// patterns returns an expression that matches what any of a setting's do, or nil if it has none.
func (s *settings) patterns(name string) *regexp.Regexp {
	var alternatives []string
	for _, expression := range listedPattern.FindAllString(s.text(name), -1) {
		expression = strings.ReplaceAll(strings.TrimSpace(expression), `\,`, ",")
		alternatives = append(alternatives, "(?:"+expression+")")
	}
	if alternatives == nil {
		return nil
	}
	return s.namePattern(name, strings.Join(alternatives, "|"))
}

// A filter is a list of names to include, or one of names to exclude. The zero value passes all.
type filter struct{ include, exclude *regexp.Regexp }

// filter reads the two lists for a kind of thing, such as "table".
func (s *settings) filter(kind string) filter {
	f := filter{s.patterns(kind + ".include.list"), s.patterns(kind + ".exclude.list")}
	if f.include != nil && f.exclude != nil {
		s.fail(kind+".include.list", "cannot go with "+kind+".exclude.list")
	}
	return f
}

func (f filter) passes(name string) bool {
	return (f.include == nil || f.include.MatchString(name)) && (f.exclude == nil || !f.exclude.MatchString(name))
}
