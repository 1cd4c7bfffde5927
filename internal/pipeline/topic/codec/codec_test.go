package codec_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/testkit/must"
)

func newCatalog(t *testing.T) (*codec.Catalog, *srfake.Registry) {
	t.Helper()
	fake := srfake.New()
	t.Cleanup(fake.Close)
	other, _, err := upstream.Open(fake.URL(), upstream.Options{})
	must.Do(t, err)
	return &codec.Catalog{Registry: new(other.AsUser(nil)), Timeout: time.Minute}, fake
}

// register returns the bytes that start a record of a schema.
func register(t *testing.T, fake *srfake.Registry, subject, text string, references ...sr.SchemaReference) []byte {
	t.Helper()
	id, _, err := fake.RegisterSchema(subject, sr.Schema{Schema: text, References: references})
	must.Do(t, err)
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(id))
}

func describe(row codec.Row) string {
	var described []string
	for i, v := range row.Values {
		if v.Kind != codec.Composite {
			described = append(described, fmt.Sprintf("%s=%s", row.Columns[i].Name, v.AppendText(nil)))
		}
	}
	return strings.Join(described, " ")
}

const everyType = `{"type":"record","name":"Row","namespace":"shop","fields":[
	{"name":"list","type":{"type":"array","items":{"type":"map","values":["null","Row"]}}},
	{"name":"yes","type":"boolean"},{"name":"small","type":"int"},{"name":"large","type":["null","long"]},{"name":"either","type":["string","long","null"]},
	{"name":"single","type":"float"},{"name":"double","type":"double"},{"name":"raw","type":"bytes"},
	{"name":"state","type":{"type":"enum","name":"State","symbols":["open","paid"]}},{"name":"again","type":"shop.State"},
	{"name":"price","type":{"type":"fixed","name":"Price","size":9,"logicalType":"decimal","precision":20,"scale":2}},
	{"name":"day","type":{"type":"int","logicalType":"date"}},
	{"name":"at","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}}]}`

func sampleRow() map[string]any {
	row := func(list ...any) map[string]any {
		return map[string]any{
			"list": append([]any{}, list...), "yes": true, "small": int32(-70), "large": int64(-1 << 63), "either": "é", "single": float32(1.1), "double": 1e21, "raw": []byte{255},
			"state": "paid", "again": "open", "price": big.NewRat(-12950, 100), "day": int32(-1), "at": int64(-500_000),
		}
	}
	return row(map[string]any{"a": nil, "b": row()}, map[string]any{})
}

func TestAvroIsReadAsALibraryWritesIt(t *testing.T) {
	catalog, fake := newCatalog(t)
	frame := register(t, fake, "t-value", everyType)
	body := must.Get(avro.MustParse(everyType).Encode(sampleRow()))(t)
	const want = "yes=true small=-70 large=-9223372036854775808 either=é single=1.1 double=1000000000000000000000 raw=/w== state=paid again=open " +
		"price=-129.5 day=1969-12-31 at=1969-12-31T23:59:59.5Z"

	registered, _ := fake.GetSchema("t-value", 1)
	guid := must.Get(hex.DecodeString("01" + strings.ReplaceAll(registered.GUID, "-", "")))(t)
	decoder := catalog.Values()
	for name, record := range map[string]kgo.Record{
		"a prefix":            {Value: append(frame, body...)},
		"an id in a header":   {Value: body, Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: frame}}},
		"a GUID in a header":  {Value: body, Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: guid}}},
		"only a key's header": {Value: append(frame, body...), Headers: []kgo.RecordHeader{{Key: "__key_schema_id", Value: guid}}},
	} {
		if got := describe(must.Get(decoder.Decode(t.Context(), record.Value, record.Headers))(t)); got != want {
			t.Errorf("with %s, got %s", name, got)
		}
	}
}

func TestDamagedAvroIsMalformedIfALibraryCannotReadIt(t *testing.T) {
	catalog, fake := newCatalog(t)
	frame, parsed, decoder := register(t, fake, "t-value", everyType), avro.MustParse(everyType), catalog.Values()
	whole, random, malformed := must.Get(parsed.Encode(sampleRow()))(t), rand.New(rand.NewPCG(1, 0)), 0
	for range 5000 {
		body := append([]byte{}, whole[:len(whole)-random.IntN(2)*random.IntN(len(whole))]...)
		body[random.IntN(len(body))] = byte(random.Uint32())
		var decoded any
		rest, theirs := parsed.Decode(body, &decoded)
		_, ours := decoder.Decode(t.Context(), append(frame[:5:5], body...), nil)
		// The library also checks what leaves the bytes' layout alone, such as an int's range.
		isMisshapen := len(rest) > 0 || theirs != nil && strings.Contains(theirs.Error(), "short buffer")
		if errors.Is(ours, codec.ErrMalformed) {
			malformed++
		}
		if ours == nil && isMisshapen || ours != nil && theirs == nil && !isMisshapen {
			t.Fatalf("%x: got %v, and the library %v", body, ours, theirs)
		}
	}
	if malformed < 1000 || malformed > 4500 {
		t.Errorf("%d were malformed", malformed)
	}
}

func TestSchemasThatOneRefersToAreFetched(t *testing.T) {
	catalog, fake := newCatalog(t)
	register(t, fake, "state", `{"type":"enum","name":"State","symbols":["open","paid"]}`)
	register(t, fake, "line", `{"type":"record","name":"Line","fields":[{"name":"s","type":"State"}]}`, sr.SchemaReference{Name: "State", Subject: "state", Version: 1})
	frame := register(t, fake, "t-value", `{"type":"record","name":"Row","fields":[{"name":"line","type":"Line"},{"name":"state","type":"State"}]}`,
		sr.SchemaReference{Name: "Line", Subject: "line", Version: 1})
	if got := describe(must.Get(catalog.Values().Decode(t.Context(), append(frame, 0, 2), nil))(t)); got != "state=paid" {
		t.Errorf("got %s", got)
	}
}

func TestJSONIsReadWithOrWithoutItsSchema(t *testing.T) {
	const schema = `{"type":"struct","fields":[{"field":"d","type":"int32","optional":true,"name":"io.debezium.time.Date"},
		{"field":"p","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"1"}}]}`
	decoder := new(codec.Catalog).Values()
	for _, c := range [][2]string{
		{`{"schema":` + schema + `,"payload":{"d":1,"p":"/w=="}}`, "d=1970-01-02 p=-0.1"},
		{`{"schema":` + schema + `,"payload":{"p":2.50,"d":null}}`, "p=2.5 d=null"},
		{`{"schema":` + schema + `,"payload":{"d":1},"more":{}}`, ""},
		{`{"payload":{"d":2}, "schema":` + schema + `}`, "d=1970-01-03"},
		{`{"schema":{"type":"int32"},"payload":7}`, "=7"},
		{` {"a\u0062":"\n","big":12345678901234567890,"e":1E3,"v":{"scale":2,"value":"AQ=="}} `, "ab=\n big=12345678901234567890 e=1000 v=0.01"},
		{`{"before":{"id":1},"after":null,"source":{"lsn":5},"op":"d"}`, "id=1 __source_lsn=5 __op=d"},
		{`{"before":"noon","after":"dusk"}`, "before=noon after=dusk"},
		{`"a\u0062"`, "=ab"},
		{`{"a":1} {}`, `={"a":1} {}`},
		{`{"a":`, `={"a":`},
		{``, `=`},
	} {
		if got := describe(must.Get(decoder.Decode(t.Context(), []byte(c[0]), nil))(t)); got != c[1] {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}

func TestNumbersOfEveryLengthAreRead(t *testing.T) {
	const pair = `{"type":"record","name":"Pair","fields":[{"name":"a","type":"long"},{"name":"b","type":"long"}]}`
	catalog, fake := newCatalog(t)
	frame, parsed, decoder, random := register(t, fake, "t-value", pair), avro.MustParse(pair), catalog.Values(), rand.New(rand.NewPCG(1, 0))
	for i := range 64 * 64 {
		a, b := int64(random.Uint64())>>(i%64), int64(random.Uint64())>>(i/64)
		encoded := must.Get(parsed.AppendEncode(frame[:5:5], map[string]any{"a": a, "b": b}))(t)
		if got, want := describe(must.Get(decoder.Decode(t.Context(), encoded, nil))(t)), fmt.Sprintf("a=%d b=%d", a, b); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
