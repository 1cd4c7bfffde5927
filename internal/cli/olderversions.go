package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/maypok86/otter/v2"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

// readerCacheBytes bounds the compiled readers that are kept, by the size of their schemas' text.
const readerCacheBytes = 32 << 20

// olderVersions reads records under the live versions of an epoch that come before its head. It asks
// the server for nothing until the head refuses a record.
type olderVersions struct {
	client *client.Client
	head   *client.Version
	// versions has the newest version with each schema, newest first, once listed is set.
	versions []olderVersion
	listed   bool
	names    nameIndex
	readers  *otter.Cache[int32, sizedReader]
}

type olderVersion struct {
	number int32
	// outline is nil until the schema has been fetched.
	outline *outline
}

type sizedReader struct {
	*record.Reader
	size uint32
}

// orOlder returns take, made to read a record that it refuses under the newest older version that
// accepts it. If there is none, the faults are take's own.
func (o *olderVersions) orOlder(ctx context.Context, take takeRecord) takeRecord {
	return func(line int, rec []byte) error {
		refusal := take(line, rec)
		if refusal == nil {
			return nil
		}
		switch read, err := o.read(ctx, rec); {
		case err != nil:
			return err
		case read == nil:
			return refusal
		default:
			return take(line, read)
		}
	}
}

// read returns a record as the head has it, or nil if no older version accepts it.
func (o *olderVersions) read(ctx context.Context, rec []byte) ([]byte, error) {
	members, ok := membersOf(rec, o.head.Schema.CDC)
	if !ok {
		return nil, nil
	}
	if err := o.list(ctx); err != nil {
		return nil, err
	}
	given := o.names.lookUp(members)
	for i := range o.versions {
		version := &o.versions[i]
		if version.outline == nil {
			s, err := o.fetch(ctx, version.number)
			if err != nil {
				return nil, err
			}
			version.outline = o.names.outlineOf(s)
			given = o.names.lookUp(members) // the index may have grown
		}
		if !version.outline.mayAccept(given) {
			continue
		}
		reader, err := o.reader(ctx, version.number)
		if err != nil {
			return nil, err
		}
		read, err := reader.ReadChange(rec)
		if unreadable, ok := errors.AsType[*record.UnreadableError](err); ok {
			return nil, o.explain(unreadable.Findings, version.number)
		}
		if err == nil {
			return read, nil
		}
	}
	return nil, nil
}

// explain returns the error for a record that an older version accepts and the head cannot take.
func (o *olderVersions) explain(faults schema.Findings, number int32) error {
	for i := range faults {
		faults[i].Hint = fmt.Sprintf("version %d accepts the record, but version %d cannot read it", number, o.head.Ref.Number)
	}
	return &record.InvalidError{Findings: faults}
}

func (o *olderVersions) list(ctx context.Context) error {
	head := o.head
	request := &pb.ListVersionsRequest{Stream: head.Ref.Stream, Branch: head.Ref.Branch, Epoch: head.Epoch, NewestFirst: true, PageSize: pageSize}
	seen := map[int32]bool{head.SchemaID: true}
	for !o.listed {
		reply, err := o.client.API().ListVersions(ctx, request)
		if err != nil {
			return err
		}
		for _, v := range reply.GetVersions() {
			if v.GetNumber() < head.Ref.Number && !v.GetRetracted() && !seen[v.GetSchemaId()] {
				seen[v.GetSchemaId()] = true
				o.versions = append(o.versions, olderVersion{number: v.GetNumber()})
			}
		}
		request.PageToken = reply.GetNextPageToken()
		o.listed = request.GetPageToken() == ""
	}
	return nil
}

func (o *olderVersions) fetch(ctx context.Context, number int32) (*schema.Schema, error) {
	ref := o.head.Ref
	ref.Number = number
	version, err := o.client.Version(ctx, ref)
	if err != nil {
		return nil, err
	}
	return version.Schema, nil
}

// reader returns a reader from a version to the head.
func (o *olderVersions) reader(ctx context.Context, number int32) (*record.Reader, error) {
	if o.readers == nil {
		o.readers = otter.Must(&otter.Options[int32, sizedReader]{
			MaximumWeight: readerCacheBytes,
			Weigher:       func(_ int32, r sizedReader) uint32 { return r.size },
		})
	}
	if hit, ok := o.readers.GetIfPresent(number); ok {
		return hit.Reader, nil
	}
	s, err := o.fetch(ctx, number)
	if err != nil {
		return nil, err
	}
	reader, err := record.NewReader(s, o.head.Schema)
	if err != nil {
		return nil, err
	}
	o.readers.Set(number, sizedReader{reader, uint32(len(s.Canonical()) + len(o.head.Schema.Canonical()))})
	return reader, nil
}
