package pipelinetest

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/internal/testkit/must"
)

// A message is one of a topic's records, in Confluent's Avro.
type message struct {
	// key has the bytes, which start with the schema's id.
	key string
	// row is nil for a tombstone. writer is the Avro that it was written with.
	row    map[string]any
	writer string
}

// read returns a topic's messages. Those of one key are in the order of their arrival.
func (p *pipeline) read(topic string) (messages []message) {
	p.t.Helper()
	records := p.records(topic)
	texts, parsed := map[uint32]string{}, map[uint32]*avro.Schema{}
	for _, version := range p.versions(topic + "-value") {
		texts[uint32(version.ID)] = version.Schema.Schema
		parsed[uint32(version.ID)] = must.Get(avro.Parse(version.Schema.Schema))(p.t)
	}
	for _, r := range records {
		m := message{key: string(r.Key)}
		if r.Value != nil {
			id := binary.BigEndian.Uint32(r.Value[1:5])
			m.writer = texts[id]
			must.Get(parsed[id].Decode(r.Value[5:], &m.row))(p.t)
		}
		messages = append(messages, m)
	}
	return messages
}

// records returns all that a topic has now, and nothing if there is no such topic.
func (p *pipeline) records(topic string) (records []*kgo.Record) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	client := newKafkaClient(p.t, kgo.ConsumeTopics(topic), kgo.KeepControlRecords())
	defer client.Close()
	ends := must.Get(kadm.NewClient(client).ListEndOffsets(ctx, topic))(p.t)
	if errors.Is(ends.Error(), kerr.UnknownTopicOrPartition) {
		return nil
	}
	must.Do(p.t, ends.Error())
	unread := map[int32]int64{} // the last offset of each partition, until that has come
	ends.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			unread[end.Partition] = end.Offset - 1
		}
	})
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		must.Do(p.t, fetches.Err())
		for _, r := range fetches.Records() {
			if records = append(records, r); r.Offset >= unread[r.Partition] {
				delete(unread, r.Partition)
			}
		}
	}
	return slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Attrs.IsControl() })
}

// versions returns those of a subject, oldest first.
func (p *pipeline) versions(subject string) (versions []sr.SubjectSchema) {
	for {
		next, ok := p.upstream.GetSchema(subject, len(versions)+1)
		if !ok {
			return versions
		}
		versions = append(versions, next)
	}
}

// registered returns the Avro under a subject, oldest first.
func (p *pipeline) registered(subject string) (texts []string) {
	for _, version := range p.versions(subject) {
		texts = append(texts, version.Schema.Schema)
	}
	return texts
}
