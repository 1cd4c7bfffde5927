package record_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

func TestPartitionsAgreeWithAKafkaClient(t *testing.T) {
	kafka := kgo.StickyKeyPartitioner(nil).ForTopic("topic")
	schematest.Check(t, func(t *rapid.T) {
		key, partitions := append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "key")...), rapid.Int32Min(1).Draw(t, "partitions")
		if got, want := record.Partition(key, partitions), kafka.Partition(&kgo.Record{Key: key}, int(partitions)); int(got) != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
	if got := record.Partition(must.Get(validator(t, "a:long?").Key([]byte("{}")))(t), 8); got != -1 {
		t.Errorf("with no key: %d", got)
	}
}

func TestCRC32PartitionsAreLibrdkafkas(t *testing.T) {
	for _, c := range []struct {
		key              string
		partitions, want int32
	}{
		// The CRC of these digits is 0xCBF43926. Its top bit is set, and must be neither cleared nor taken for a sign.
		{"123456789", 1000, 0xCBF43926 % 1000},
		{"123456789", math.MaxInt32, 0xCBF43926 % math.MaxInt32},
		// Confluent's Python client sent these, with its default settings.
		{"\x00\x00\x00\x00\x02\x0eorder-0", 12, 9},
		{"\x00\x00\x00\x00\x02\x0eorder-1", 12, 3},
		{"\x00\x00\x00\x00\x02\x0eorder-3", 12, 7},
		{"", 12, -1},
		{"a", 0, -1},
		{"a", -1, -1},
	} {
		if got := record.PartitionCRC32([]byte(c.key), c.partitions); got != c.want {
			t.Errorf("%q on %d partitions: got %d, want %d", c.key, c.partitions, got, c.want)
		}
	}
}

func TestKeyBytesAgreeWithAnAvroLibrary(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		s := schematest.Schemas().Draw(t, "schema")
		rec := schematest.Record(t, s)
		values, _ := rec.Go.(map[string]any)
		var want []byte // a record's encoding is that of its fields, one after another
		for _, name := range s.KeyFieldNames {
			field, _ := s.Field(name)
			want = must.Get(avro.MustParse(avroType(field.FieldSchema)).AppendEncode(want, values[name]))(t)
		}
		if got := must.Get(must.Get(record.NewValidator(s))(t).Key([]byte(rec.JSON)))(t); !bytes.Equal(got, want) {
			t.Fatalf("%s: got %x, want %x", rec.JSON, got, want)
		}
	})
}

func avroType(f schema.FieldSchema) string {
	text := map[string]string{
		"boolean": `"boolean"`, "byte": `"int"`, "short": `"int"`, "integer": `"int"`, "long": `"long"`, "string": `"string"`,
		"date": `{"type":"int","logicalType":"date"}`, "timestamp": `{"type":"long","logicalType":"timestamp-millis"}`,
	}[f.Type.String()]
	if decimal, ok := f.Type.(schema.Decimal); ok {
		precision, scale := decimal.Digits()
		text = fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
	}
	if f.Nullable {
		return `["null",` + text + `]`
	}
	return text
}
