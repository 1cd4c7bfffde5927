package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// A draft is one version of a stream's schema: fields that never change, and a last, nullable one
// that takes the place of the version before's. So each version is new, compatible and of one size.
type draft struct {
	stream string
	width  int
	serial int64
}

func (d draft) lastName() string {
	return fmt.Sprintf("%s_v%d", strings.TrimSuffix(d.stream, "-value"), d.serial)
}

// with returns the draft's schema, with a type for its last field.
func (d draft) with(last schema.Type) *schema.Schema {
	fields := append(fixedFields(d.width), schema.Field{Name: d.lastName(), FieldSchema: schema.FieldSchema{Type: last, Nullable: true}})
	return &schema.Schema{Fields: fields, KeyFieldNames: []string{columnName(0)}}
}

func columnName(n int) string { return fmt.Sprint("column_", n) }

// A target is a registry under load. Neither kind's client decodes what it is sent.
type target interface {
	// register creates the stream if need be, in mode BACKWARD_TRANSITIVE.
	register(ctx context.Context, d draft) error
	check(ctx context.Context, d draft) error
	setMode(ctx context.Context, stream string, mode compat.Mode) error
	// version reads a version; for 0, the head.
	version(ctx context.Context, stream string, number int32) error
	schema(ctx context.Context, id int32) error
}

func fixedFields(width int) []schema.Field {
	fields := make([]schema.Field, width-1)
	for i := range fields {
		kind := []schema.Type{schema.Long, schema.String, schema.Double, schema.Boolean}[i%4]
		fields[i] = schema.Field{Name: columnName(i), FieldSchema: schema.FieldSchema{Type: kind, Nullable: i > 0}}
	}
	return fields
}

// memo keeps the encoding of the fixed fields for each width, so that the load costs little.
type memo struct{ sync.Map }

func (m *memo) of(width int, encode func([]schema.Field) []byte) []byte {
	value, ok := m.Load(width)
	if !ok {
		value, _ = m.LoadOrStore(width, encode(fixedFields(width)))
	}
	encoded, _ := value.([]byte)
	return encoded
}

const serviceName = "streamschema.v1.RegistryService"

// rawCodec sends a message or raw bytes. It never decodes what it receives: it copies that into a
// *[]byte, and otherwise drops it.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) (_ mem.BufferSlice, err error) {
	encoded, _ := v.([]byte)
	if m, ok := v.(proto.Message); ok {
		encoded, err = proto.Marshal(m)
	}
	return mem.BufferSlice{mem.SliceBuffer(encoded)}, err
}

func (rawCodec) Unmarshal(data mem.BufferSlice, v any) error {
	if keep, ok := v.(*[]byte); ok {
		*keep = data.Materialize()
	}
	return nil
}

type grpcTarget struct {
	conn  *grpc.ClientConn
	fixed memo
}

func (g *grpcTarget) call(ctx context.Context, method string, req proto.Message, reply any) error {
	return g.conn.Invoke(ctx, "/"+serviceName+"/"+method, req, reply, grpc.ForceCodecV2(rawCodec{}))
}

func (g *grpcTarget) message(d draft) *pb.StreamSchema {
	m := (&schema.Schema{Fields: []schema.Field{{Name: d.lastName(), FieldSchema: schema.FieldSchema{Type: schema.String, Nullable: true}}}}).Proto()
	last, _ := proto.Marshal(m)
	fixed := g.fixed.of(d.width, func(fields []schema.Field) []byte {
		encoded, _ := proto.Marshal((&schema.Schema{Fields: fields, KeyFieldNames: []string{fields[0].Name}}).Proto())
		return encoded
	})
	m.Reset()
	m.ProtoReflect().SetUnknown(bytes.Join([][]byte{fixed, last}, nil)) // which is sent as it is
	return m
}

func (g *grpcTarget) register(ctx context.Context, d draft) error {
	return g.call(ctx, "RegisterSchema", &pb.RegisterSchemaRequest{
		Stream: d.stream, Body: &pb.RegisterSchemaRequest_Schema{Schema: g.message(d)}, AllowMissing: true, AllowRemoval: true,
	}, nil)
}

func (g *grpcTarget) check(ctx context.Context, d draft) error {
	var reply []byte
	err := g.call(ctx, "CheckSchema", &pb.CheckSchemaRequest{Stream: d.stream, Body: &pb.CheckSchemaRequest_Schema{Schema: g.message(d)}, AllowRemoval: true}, &reply)
	allowed := []byte{1 << 3, 1} // the encoding of field 1 set to true
	if err == nil && !bytes.HasPrefix(reply, allowed) {
		return errors.New("the check refused the change")
	}
	return err
}

func (g *grpcTarget) setMode(ctx context.Context, stream string, mode compat.Mode) error {
	return g.call(ctx, "UpdateBranch", &pb.UpdateBranchRequest{Stream: stream, Mode: wire.Mode(mode)}, nil)
}

func (g *grpcTarget) version(ctx context.Context, stream string, number int32) error {
	return g.call(ctx, "GetVersion", &pb.GetVersionRequest{Stream: stream, Number: number}, nil)
}

func (g *grpcTarget) schema(ctx context.Context, id int32) error {
	return g.call(ctx, "GetSchema", &pb.GetSchemaRequest{SchemaId: id}, nil)
}

type confluentTarget struct {
	url    string
	client *http.Client
	fixed  memo
}

func (c *confluentTarget) do(ctx context.Context, method, path string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	response, err := c.client.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK || bytes.Contains(reply, []byte(`"is_compatible":false`)) {
		return fmt.Errorf("%s %s: %s: %.200s", method, path, response.Status, reply)
	}
	return err
}

func (c *confluentTarget) body(d draft) []byte {
	escaped := func(avro string) []byte {
		quoted, _ := json.Marshal(avro)
		return quoted[1 : len(quoted)-1]
	}
	const nullable = `{"name":%q,"type":["null",%q],"default":null}`
	fixed := c.fixed.of(d.width, func(fields []schema.Field) []byte {
		texts := []string{fmt.Sprintf(`{"name":%q,"type":%q}`, fields[0].Name, fields[0].Type)}
		for _, field := range fields[1:] {
			texts = append(texts, fmt.Sprintf(nullable, field.Name, field.Type))
		}
		return escaped(`{"type":"record","name":"Record","fields":[` + strings.Join(texts, ",") + ",")
	})
	return fmt.Appendf(nil, `{"schema":"%s%s]}"}`, fixed, escaped(fmt.Sprintf(nullable, d.lastName(), "string")))
}

func (c *confluentTarget) register(ctx context.Context, d draft) error {
	return c.do(ctx, http.MethodPost, "/subjects/"+d.stream+"/versions", c.body(d))
}

func (c *confluentTarget) check(ctx context.Context, d draft) error {
	return c.do(ctx, http.MethodPost, "/compatibility/subjects/"+d.stream+"/versions/latest", c.body(d))
}

// setMode sets the default mode if stream is empty.
func (c *confluentTarget) setMode(ctx context.Context, stream string, mode compat.Mode) error {
	return c.do(ctx, http.MethodPut, strings.TrimSuffix("/config/"+stream, "/"), fmt.Appendf(nil, `{"compatibility":%q}`, mode))
}

func (c *confluentTarget) version(ctx context.Context, stream string, number int32) error {
	version := "latest"
	if number > 0 {
		version = strconv.Itoa(int(number))
	}
	return c.do(ctx, http.MethodGet, "/subjects/"+stream+"/versions/"+version, nil)
}

func (c *confluentTarget) schema(ctx context.Context, id int32) error {
	return c.do(ctx, http.MethodGet, fmt.Sprint("/schemas/ids/", id), nil)
}
