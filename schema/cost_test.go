package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/memtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestMetadataIsTextWhereAStructWouldFillMemory(t *testing.T) {
	for _, c := range []struct {
		item     string
		count    int
		wantText bool
	}{
		{"1", 330_000, false},
		{"{}", 80_000, false},
		{"{}", 90_000, true},
		{"[[[[]]]]", 100_000, true},
	} {
		s := must.Get(schema.Parse([]byte(withMetadata(`{"a":[` + strings.Repeat(c.item+",", c.count) + `1]}`))))(t)
		var m *pb.StreamSchema
		bytes := memtest.Allocated(func() { m = s.Proto() })
		isText := m.GetFields()[0].GetSchema().GetCustomMetadata() == nil
		if isText != c.wantText || bytes > 60<<20 {
			t.Errorf("%d of %s: text form is %v, for %d MiB", c.count, c.item, isText, bytes>>20)
		}
	}
}

func TestAHugeMessageIsRefusedBeforeItIsCopied(t *testing.T) {
	const many = 1_600_000
	list := &structpb.ListValue{Values: make([]*structpb.Value, many)}
	null := structpb.NewNullValue()
	for i := range list.Values {
		list.Values[i] = null
	}
	withList := schematest.Of(`a:long'{"x":1}'`).Proto()
	withList.GetFields()[0].GetSchema().GetCustomMetadata().GetFields()["x"] = structpb.NewListValue(list)
	for name, m := range map[string]*pb.StreamSchema{"metadata": withList, "key names": {KeyFieldNames: make([]string, many)}} {
		var findings schema.Findings
		bytes := memtest.Allocated(func() { _, findings = schema.FromProto(m) })
		if len(findings) != 1 || findings[0].Rule != "LIMIT_EXCEEDED" || bytes > 1<<20 {
			t.Errorf("%s: %d findings, for %d bytes", name, len(findings), bytes)
		}
	}
}

func TestFindingsStaySmall(t *testing.T) {
	maps := `{"type":"decimal"}`
	for range 16 {
		maps = `{"type":"map","keySchema":{"nullable":true,"dataType":` + maps + `},"valueSchema":{"nullable":true,"dataType":` + maps + `}}`
	}
	longName := `{"` + strings.Repeat("/", 80) + `":`
	for name, c := range map[string]struct {
		text string
		most int
	}{
		"key names":               {`{"keyFieldNames":[` + strings.Repeat(`"a",`, 20_000) + `"a"]}`, 1},
		"faults under long names": {withMetadata(strings.Repeat(longName, 30) + "[" + strings.Repeat("1e9999,", 20_000) + "1]" + strings.Repeat("}", 30)), 2000},
		"warnings past the size":  {field(maps, ""), 40_000},
	} {
		findings := schema.Inspect([]byte(c.text), schema.JSON).Findings
		if len(findings) == 0 || len(findings) > c.most || findings[0].Rule != "LIMIT_EXCEEDED" {
			t.Errorf("%s: %d findings", name, len(findings))
		}
	}
}

func TestTheWidestSchemaCanBeYAML(t *testing.T) {
	var fields strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&fields, "- name: f%d # a comment\n  schema:\n    nullable: true\n    dataType: {type: long}\n    customMetadata: {doc: 'a, b'}\n", i)
	}
	must.Get(schema.Parse([]byte("fields:\n" + fields.String())))(t)
}
