// Package confluent pulls the topics of a Confluent-compatible registry.
package confluent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/text"
)

// topicsAtOnce is how many topics are read at the same time.
const topicsAtOnce = 8

// Source is a registry, as a [pull.Source].
type Source struct {
	Caller upstream.Caller
	// Patterns pick topics by their whole names. With none, every topic is read.
	Patterns []string
	// Excluded are patterns for the topics to leave out.
	Excluded []string
	// Timeout bounds the listing of the subjects, and then the reading of each topic.
	Timeout time.Duration
}

// Noun implements [pull.Source].
func (Source) Noun() string { return "topic" }

// Gone implements [pull.Source].
func (s Source) Gone(name string) (pull.Finding, bool) {
	gone := pull.Warning("TOPIC_GONE", name, "the registry has no value for this topic that can be pulled, so the file is left as it is",
		"if the topic is gone, delete the file, and then the stream")
	return gone, s.selects(name)
}

func (s Source) selects(name string) bool {
	isMatch := func(pattern string) bool { return text.Matches(pattern, name) }
	return pull.IsSelected(s.Patterns, s.Excluded, isMatch)
}

// Read returns the topics that can be streams, by name, and a finding for each subject of the rest.
func (s Source) Read(ctx context.Context) (topics []pull.Item, skipped []pull.Finding, err error) {
	listed, skipped, err := s.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(topicsAtOnce)
	for _, t := range listed {
		group.Go(func() error {
			if err := s.readTopic(ctx, t); err != nil {
				return fmt.Errorf("read the topic %s: %w", t, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for _, t := range listed {
		if t.value != nil {
			topics = append(topics, t)
			continue
		}
		if t.hasValueSubject {
			skipped = append(skipped, skip(t.name+upstream.ValueSuffix, t.whyNoValue))
		}
		if t.hasKeySubject {
			skipped = append(skipped, skip(t.name+upstream.KeySuffix, "its topic has no value that can be pulled"))
		}
	}
	slices.SortFunc(skipped, func(a, b pull.Finding) int { return strings.Compare(a.Path, b.Path) })
	return topics, skipped, nil
}

func skip(subject, why string) pull.Finding {
	return pull.Cause{Rule: "SUBJECT_SKIPPED", Harm: "the subject is skipped: " + why}.At(subject, "")
}

// list returns the selected topics with nothing read yet, and the selected subjects that are no topic's.
func (s Source) list(ctx context.Context) (topics []*topic, skipped []pull.Finding, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	subjects, err := s.Caller.Subjects(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("list the subjects: %w", err)
	}
	byName := map[string]*topic{}
	for _, subject := range subjects {
		name, isKey, isOfTopic := upstream.TopicOf(subject)
		switch {
		case !s.selects(name):
		case !isOfTopic:
			skipped = append(skipped, skip(subject, "its name is neither TOPIC-key nor TOPIC-value"))
		case strings.HasPrefix(name, "."):
			skipped = append(skipped, skip(subject, "its file's name would start with a dot, and apply reads no such file"))
		default:
			if byName[name] == nil {
				byName[name] = &topic{name: name}
			}
			if isKey {
				byName[name].hasKeySubject = true
			} else {
				byName[name].hasValueSubject = true
			}
		}
	}
	topics = slices.SortedFunc(maps.Values(byName), func(a, b *topic) int { return strings.Compare(a.name, b.name) })
	for _, pattern := range s.Patterns {
		if !slices.ContainsFunc(topics, func(t *topic) bool { return text.Matches(pattern, t.name) }) {
			return nil, nil, fmt.Errorf("there is no such topic: %s matches none", text.Quote(pattern))
		}
	}
	if len(subjects) == 0 {
		return nil, nil, errors.New("the registry has no subjects, or shows none to this user")
	}
	return topics, skipped, nil
}

// readTopic gives a topic its value and its keys.
func (s Source) readTopic(ctx context.Context, t *topic) error {
	if !t.hasValueSubject {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	latest, err := s.Caller.Version(ctx, t.name+upstream.ValueSuffix, upstream.Latest)
	if latest == nil {
		t.whyNoValue = "it has no version"
		return err
	}
	t.value, err = s.Caller.Value(ctx, latest.Schema)
	if why, ok := errors.AsType[*upstream.UnreadableError](err); ok {
		t.whyNoValue = why.Error()
		return nil
	}
	if err != nil {
		return err
	}
	if err := s.readFormerColumns(ctx, t); err != nil || !t.hasKeySubject {
		return err
	}
	return s.readKeys(ctx, t)
}

// readFormerColumns notes the columns of an envelope's recent versions. Without them, a dropped CDC column
// would look like a field that flattening adds.
func (s Source) readFormerColumns(ctx context.Context, t *topic) error {
	if !t.value.IsEnvelope() {
		return nil
	}
	for version, err := range s.Caller.Recent(ctx, t.name+upstream.ValueSuffix) {
		if err != nil {
			return err
		}
		if err := s.Caller.NoteEarlier(ctx, t.value, version.Schema); err != nil {
			return err
		}
	}
	return nil
}

// readKeys gives a topic its latest key, and the recent ones too unless that fits the value.
func (s Source) readKeys(ctx context.Context, t *topic) error {
	isLatest := true
	for version, err := range s.Caller.Recent(ctx, t.name+upstream.KeySuffix) {
		if err != nil {
			return err
		}
		key, err := s.Caller.Key(ctx, version.Schema)
		if err != nil {
			return err
		}
		if isLatest {
			t.key, isLatest = key, false
		}
		if t.keyFitsValue() {
			return nil
		}
		if key != nil {
			t.keyVersions = append(t.keyVersions, key)
		}
	}
	return nil
}
