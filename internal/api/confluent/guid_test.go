package confluent_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// guidOf spells out the rule, which may never change.
func guidOf(notation string) string {
	digits := fmt.Sprintf("%x", sha256.Sum256(schematest.Of(notation).Canonical()))
	return strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:32]}, "-")
}

func TestGUIDs(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		f := start(t, database)
		f.makeHistory()
		for id, notation := range map[int]string{1: narrowKey, 2: "k:integer", 3: wideKey, 4: "k:long", 5: undone} {
			guid := guidOf(notation)
			want := "200 " + strings.TrimSuffix(body(t, avroOf(t, notation)), "}") + `,"guid":"` + guid + `"}`
			f.expect(fmt.Sprint("GET /schemas/ids/", id), want)
			f.expect("GET /schemas/guids/"+guid, want)
			f.expect("GET /schemas/guids/"+strings.ToUpper(guid)+"/ids", fmt.Sprintf(`200 [{"context":".","id":%d}]`, id))
		}
		f.expect("POST /subjects/a-key "+body(t, avroOf(t, "k:long")),
			`200 {"subject":"a-key","id":4,"version":2,`+strings.Trim(body(t, avroOf(t, "k:long")), "{}")+`,"guid":"`+guidOf("k:long")+`"}`)

		known := guidOf(wideKey)
		for _, guid := range []string{guidOf("unknown:long"), "00000000-0000-0000-0000-000000000000", known[:23], known + "00", "-", "x"} {
			f.expect("GET /schemas/guids/"+guid, `404 {"error_code":40403,`)
		}
	})
}
