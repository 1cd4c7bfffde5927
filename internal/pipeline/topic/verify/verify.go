// Package verify finds out whether a topic still describes its table. It changes nothing.
package verify

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/fit"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Options say what a topic is checked against. Only the cluster, the placeholder and the timeout are required.
type Options struct {
	Pipeline
	// CDC has the names that come before the stream's.
	CDC schema.CDC

	Stream *schema.Schema
	Place  compat.Place

	// Settle is how long to wait for any of the rows that differ to catch up.
	Settle time.Duration
}

// A Bar shows how far a step is. It is safe for concurrent use.
type Bar interface {
	Add(done int64)
	Clear()
}

type noBar struct{}

func (noBar) Add(int64) {}
func (noBar) Clear()    {}

// mostLooks bounds how often a topic and its table are read.
const mostLooks = 3

// Topic verifies one. Whatever keeps it from that is among the report's gaps.
func Topic(ctx context.Context, name string, options Options) *Report {
	if options.Progress == nil {
		options.Progress = func(string, int64) Bar { return noBar{} }
	}
	if options.Stream != nil && options.Stream.CDC != nil {
		options.CDC.DeletionFieldName = cmp.Or(options.CDC.DeletionFieldName, options.Stream.CDC.DeletionFieldName)
		options.CDC.OrderingFieldName = cmp.Or(options.CDC.OrderingFieldName, options.Stream.CDC.OrderingFieldName)
	}
	for looks := 1; ; looks++ {
		l := &look{Options: options, report: &Report{Topic: name}}
		l.catalog = &codec.Catalog{Registry: options.Registry, Timeout: options.Timeout, HasRawKeys: options.HasRawKeys}
		if err := l.run(ctx); err != nil {
			l.report.Gaps = append(l.report.Gaps, err.Error())
		}
		if !l.isWorthRepeating || looks == mostLooks {
			return l.report.withStatus()
		}
	}
}

// A look is one reading of a topic.
type look struct {
	Options
	report  *Report
	catalog *codec.Catalog
	topic   *topic.Topic
	log     *changelog.Log
	// isWorthRepeating is set if rows that differed have been written since, and so may be right by now.
	isWorthRepeating bool
}

var errEmpty = errors.New("the topic has no committed records, so there is nothing to verify")

func (l *look) run(ctx context.Context) (err error) {
	if l.topic, err = l.describeTopic(ctx); err != nil {
		return err
	}
	if l.log, err = l.readTopic(ctx); err != nil {
		return err
	}
	defer l.log.Close()
	keys, err := l.survey(ctx)
	if err != nil {
		return err
	}

	l.describe(keys)
	l.findSplits(keys)
	l.findStranded(keys)
	l.findRespellings(keys)
	l.findDisorder(keys)
	l.findPartialRows(keys)
	l.findInvalidRecords()
	l.findOtherPlace(keys)
	if l.log.Records == 0 {
		err = errEmpty
	} else if l.Source != nil {
		err = l.compare(ctx, keys)
	}
	l.findLostHistory(keys)
	return err
}

// describeTopic waits for the transactions that are open, since committed records may be behind them.
func (l *look) describeTopic(ctx context.Context) (*topic.Topic, error) {
	first, err := l.Cluster.Describe(ctx, l.report.Topic)
	now := first
	for deadline := time.Now().Add(l.Settle); err == nil && now.HeldBack(first) > 0; {
		if time.Now().After(deadline) {
			l.report.Gaps = append(l.report.Gaps, "an open transaction holds back the last "+text.Count(now.HeldBack(first), "offset")+", from consumers too")
			break
		}
		time.Sleep(pollInterval)
		now, err = l.Cluster.Describe(ctx, l.report.Topic)
	}
	return now, err
}

func (l *look) logOptions() changelog.Options {
	return changelog.Options{Catalog: l.catalog, CDC: l.CDC, Placeholder: l.Placeholder, KeepsRecords: l.Source != nil}
}

func (l *look) readTopic(ctx context.Context) (*changelog.Log, error) {
	bar := l.Progress("reading "+l.topic.Name, l.topic.Offsets())
	defer bar.Clear()
	options := l.logOptions()
	options.Progress = bar.Add
	if l.Stream != nil {
		options.Misfit = fit.Stream{Schema: l.Stream, Registry: l.Registry, Timeout: l.Timeout}.Check
	}
	return changelog.Read(ctx, l.Cluster, l.topic, options)
}
