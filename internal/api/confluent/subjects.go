package confluent

import (
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
)

// A subject is STREAM-value or STREAM-key, and on another branch than the default STREAM@BRANCH-value
// or STREAM@BRANCH-key. A key subject's versions are the branch's epochs.
type subject struct {
	registry.Ref
	key bool
}

// String writes a branch's slashes as tildes, since not every client escapes a subject in a URL.
func (s subject) String() string {
	if s.key {
		return strings.ReplaceAll(s.Ref.String(), "/", "~") + "-key"
	}
	return strings.ReplaceAll(s.Ref.String(), "/", "~") + "-value"
}

func subjectOf(stream registry.Stream, branch string, key bool) subject {
	if branch == stream.DefaultBranch {
		branch = ""
	}
	return subject{registry.Ref{Stream: stream.Name, Branch: branch}, key}
}

func (r request) subject() (s subject, err error) {
	name, isValue := strings.CutSuffix(r.PathValue("subject"), "-value")
	if !isValue {
		if name, s.key = strings.CutSuffix(name, "-key"); !s.key {
			return s, errorf(codeNoSubject, "Subject %s not found: a subject is STREAM-value or STREAM-key", text.Quote(name))
		}
	}
	s.Stream, s.Branch, _ = strings.Cut(strings.ReplaceAll(name, "~", "/"), "@")
	return s, nil
}

// branch returns the request's subject, and its branch as that is now.
func (a *service) branch(r request) (subject, *model.Branch, error) {
	s, err := r.subject()
	if err != nil {
		return s, nil, err
	}
	branch, err := a.Registry.Branch(r.Context(), r.caller, s.Stream, s.Branch, false)
	if err == nil && s.key && branch.Head.KeySchemaID == 0 {
		err = errorf(codeNoSubject, "Subject %q not found: the stream has no key", s)
	}
	return s, branch, err
}

func (a *service) subjects(r request) (names []string, err error) {
	prefix := r.URL.Query().Get("subjectPrefix")
	for page := (registry.Page{Size: 1000}); ; {
		list, err := a.Registry.Streams(r.Context(), r.caller, registry.StreamFilter{}, page)
		if err != nil {
			return nil, err
		}
		for _, stream := range list.Items {
			for _, branch := range stream.Branches(false) {
				for _, key := range []bool{true, false} {
					name := subjectOf(stream, branch.Name, key).String()
					if (!key || branch.Head.KeySchemaID != 0) && strings.HasPrefix(name, prefix) {
						names = append(names, name)
					}
				}
			}
		}
		if page.Token = list.Next; page.Token == "" {
			slices.Sort(names)
			return names, nil
		}
	}
}

func (a *service) versions(r request) (numbers []int32, err error) {
	s, branch, err := a.branch(r)
	if err != nil {
		return nil, err
	}
	if !s.key {
		for number := range branch.Head.Number {
			numbers = append(numbers, number+1)
		}
		return numbers, nil
	}
	epochs, err := a.Registry.Epochs(r.Context(), r.caller, s.Stream, s.Branch)
	for _, first := range epochs {
		if first.KeySchemaID != 0 {
			numbers = append(numbers, first.Epoch)
		}
	}
	return numbers, err
}

func (a *service) version(r request) (entry, error) {
	var number int64 // 0 is the head
	if version := r.PathValue("version"); version != "latest" && version != "-1" {
		var err error
		if number, err = strconv.ParseInt(version, 10, 32); err != nil || number < 1 {
			return entry{}, errorf(codeInvalidVersion, `The version %s is neither from 1 to 2147483647 nor "latest"`, text.Quote(version))
		}
	}
	s, err := r.subject()
	if err != nil {
		return entry{}, err
	}
	if s.key {
		_, branch, err := a.branch(r)
		if err != nil {
			return entry{}, err
		}
		return a.keyVersion(r, s, branch, int32(number))
	}
	found, err := a.Registry.Version(r.Context(), r.caller, registry.Ref{Stream: s.Stream, Branch: s.Branch, Number: int32(number)}, false)
	if err != nil {
		return entry{}, err
	}
	return entry{s.String(), found.SchemaID, found.Number, avroOf(found.Schema.Parsed)}, nil
}

// keyVersion returns an epoch's key schema; for 0, the current one's.
func (a *service) keyVersion(r request, s subject, branch *model.Branch, epoch int32) (entry, error) {
	version := branch.Head
	if epoch != 0 && epoch != version.Epoch {
		epochs, err := a.Registry.Epochs(r.Context(), r.caller, s.Stream, s.Branch)
		if err != nil {
			return entry{}, err
		}
		if int(epoch) > len(epochs) || epochs[epoch-1].KeySchemaID == 0 {
			return entry{}, errorf(codeNoVersion, "Version %d not found: a key subject's versions are the epochs that have a key", epoch)
		}
		version = epochs[epoch-1]
	}
	key, err := a.Registry.Schema(r.Context(), r.caller, version.KeySchemaID)
	if err != nil {
		return entry{}, err
	}
	return entry{s.String(), version.KeySchemaID, version.Epoch, avroOf(key.Parsed)}, nil
}

type config struct {
	Level compat.Mode `json:"compatibilityLevel"`
}

func (a *service) config(r request) (config, error) {
	_, branch, err := a.branch(r)
	if err != nil {
		return config{}, err
	}
	return config{branch.Mode}, nil
}
