package schema_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	"pgregory.net/rapid"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

// throughReply sends s as a stock client would get it: within 4 MiB and 100 levels.
func throughReply(t rapid.TB, s *schema.Schema) *pb.StreamSchema {
	t.Helper()
	wire, err := proto.Marshal(&pb.GetVersionResponse{Version: &pb.Version{Body: &pb.Version_Schema{Schema: s.Proto()}}})
	if err != nil || len(wire) > 4<<20 {
		t.Fatalf("%d bytes, err = %v", len(wire), err)
	}
	var reply pb.GetVersionResponse
	if err := (proto.UnmarshalOptions{RecursionLimit: 100}).Unmarshal(wire, &reply); err != nil {
		t.Fatal(err)
	}
	got, findings := schema.FromProto(reply.GetVersion().GetSchema())
	if diff := diffModels(s, got); diff != "" {
		t.Fatal(findings, diff)
	}
	return reply.GetVersion().GetSchema()
}

func TestProtoRoundTrip(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) { throughReply(t, schematest.Schemas().Draw(t, "schema")) })
}

func TestMetadataIsTextOnlyWhereItMustBe(t *testing.T) {
	for metadata, wantText := range map[string]bool{
		`{"a":[0.1,9007199254740992,1e300,"x",null]}`: false,
		`{"a":9007199254740993}`:                      true,
		`{"a":1e999}`:                                 true,
		`{"a":1e-999}`:                                true,
		strings.Repeat(`{"a":`, 31) + "1" + strings.Repeat("}", 31): false,
		strings.Repeat(`{"a":`, 32) + "1" + strings.Repeat("}", 32): true,
		`{"a":[` + strings.Repeat("1,", 400_000) + `1]}`:            true,
	} {
		got := throughReply(t, schematest.Of("a:long'"+metadata+"'")).GetFields()[0].GetSchema()
		if isText := got.GetCustomMetadata() == nil; isText != wantText {
			t.Errorf("%.60s: text form is %v", metadata, isText)
		}
	}
}

func TestTheDeepestSchemaFitsAReply(t *testing.T) {
	for depth := range 32 {
		metadata := strings.Repeat(`{"a":`, depth+1) + "[]" + strings.Repeat("}", depth+1)
		if depth == 31 {
			metadata = strings.Replace(metadata, "[]", "1", 1)
		}
		throughReply(t, schematest.Of(strings.Repeat("s:struct<", 20)+"a:long'"+metadata+"'"+strings.Repeat(">", 20)))
	}
}

func TestFromProtoFaults(t *testing.T) {
	for json, want := range map[string][]string{
		`{"fields":[{"name":"a"}]}`:                           {"REQUIRED_MISSING /fields/0/schema"},
		`{"fields":[{"name":"a","schema":{}}]}`:               {"REQUIRED_MISSING /fields/0/schema/nullable", "REQUIRED_MISSING /fields/0/schema/dataType"},
		field(`{}`, ""):                                       {"REQUIRED_MISSING /fields/0/schema/dataType/type"},
		field(`{"map":{}}`, ""):                               {"REQUIRED_MISSING /fields/0/schema/dataType/keySchema", "REQUIRED_MISSING /fields/0/schema/dataType/valueSchema"},
		field(`{"decimal":{"precision":0}}`, ""):              {"DECIMAL_RANGE /fields/0/schema/dataType/precision"},
		field(`{"long":{}}`, `,"customMetadataJson":"[1]"`):   {"MALFORMED /fields/0/schema/customMetadata"},
		field(`{"long":{}}`, `,"customMetadataJson":"{a:1}"`): {"MALFORMED /fields/0/schema/customMetadata"},
		`{"changeDataCapture":{}}`:                            {"REQUIRED_MISSING /changeDataCapture/type"},
	} {
		var m pb.StreamSchema
		if err := protojson.Unmarshal([]byte(json), &m); err != nil {
			t.Fatal(err)
		}
		s, findings := schema.FromProto(&m)
		if diff := cmp.Diff(want, schematest.Brief(findings)); diff != "" || s != nil {
			t.Errorf("%s: schema %v, %s", json, s, diff)
		}
	}
}

func TestFromProtoRefusesValuesThatJSONLacks(t *testing.T) {
	for _, value := range []*structpb.Value{{}, structpb.NewNumberValue(math.NaN()), structpb.NewNumberValue(math.Inf(1))} {
		m := schematest.Of(`a:long'{"x":1}'`).Proto()
		m.GetFields()[0].GetSchema().GetCustomMetadata().GetFields()["x"] = value
		_, findings := schema.FromProto(m)
		if diff := cmp.Diff([]string{"MALFORMED /fields/0/schema/customMetadata/x"}, schematest.Brief(findings)); diff != "" {
			t.Errorf("%v: %s", value, diff)
		}
	}
}

func TestAnUnknownFieldInAnyMessageIsRefused(t *testing.T) {
	root := schematest.Of(schematest.Orders + ` m:map<decimal(3,1),array<struct<a:date>>>'{"x":[{"y":1}]}'`).Proto()
	err := protorange.Range(root.ProtoReflect(), func(path protopath.Values) error {
		if m, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			m.SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1))
			if _, findings := schema.FromProto(root); len(findings) != 1 || findings[0].Rule != "UNKNOWN_MEMBER" {
				t.Errorf("at %v: %v", path.Path, findings)
			}
			m.SetUnknown(nil)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
