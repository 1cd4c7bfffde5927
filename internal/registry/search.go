package registry

import (
	"context"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/schema"
)

// mentions reports whether the stream matches a [StreamFilter]'s search, given in lower case.
func (s *scope) mentions(ctx context.Context, word string) (bool, error) {
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), word) }
	if word == "" || holds(s.name) {
		return true, nil
	}
	for key, value := range s.stream.Labels {
		if holds(key + "=" + value) {
			return true, nil
		}
	}
	if !s.caller.Can(auth.Reader, s.name, s.stream.DefaultBranch) {
		return false, nil
	}
	head, err := s.view.Schema(ctx, s.stream.Branches[s.stream.DefaultBranch].Head)
	if err != nil {
		return false, err
	}
	return anyFieldName(schema.Struct{Fields: head.Parsed.Fields}, holds), nil
}

func anyFieldName(t schema.Type, matches func(string) bool) bool {
	switch t := t.(type) {
	case schema.Struct:
		return slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return matches(f.Name) || anyFieldName(f.Type, matches) })
	case schema.Array:
		return anyFieldName(t.Items.Type, matches)
	case schema.Map:
		return anyFieldName(t.Key.Type, matches) || anyFieldName(t.Value.Type, matches)
	}
	return false
}
