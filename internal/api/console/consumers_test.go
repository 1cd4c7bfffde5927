package console_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// linkIn returns the address that a pattern's group matches on a page, without its fragment.
func (m member) linkIn(path, pattern string) string {
	m.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(m.fetch(path, nil).body)
	if found == nil {
		m.t.Fatalf("%s has no %s", path, pattern)
	}
	address, _, _ := strings.Cut(html.UnescapeString(found[1]), "#")
	return address
}

func TestAHeadSaysWhoReadsEachField(t *testing.T) {
	team := newTeam(t)
	team.writer.declare("billing", "total", "address.zip")
	team.writer.declare("stock", "lines[].sku")
	team.reader.sees("/ui/version?ref=orders",
		`Read by 2 consumers .* id string key total long read by billing address .*? read by billing ?city string zip string read by billing lines .*? read by stock ?items .*? read by stock ?sku string read by stock`)
	team.reader.sees("/ui/version?ref=orders&q=sku", `sku string read by stock`)

	must.Get(team.writer.Register(t.Context(), orders, schematest.Of("note:string? "+keyed), client.RegisterOptions{}))(t)
	team.reader.sees("/ui/version?ref=orders:1", `total long address`)
}

func TestManyConsumersArePaged(t *testing.T) {
	team := newTeam(t)
	team.writer.declare("billing", "total")
	for i := range 52 {
		team.writer.declare(fmt.Sprintf("job%02d", i), "address.city")
	}
	team.reader.sees("/ui/streams/orders", `protected: 2 admins.* billing #billing<img.*?> total will@example.com \d+ minutes? ago, at master:1 .*job48[^j]*job48[^j]*Next page`)
	team.reader.sees("/ui/version?ref=orders", `city string read by job00, job01, job02 and 49 more`)
	readers := team.reader.linkIn("/ui/version?ref=orders&q=city", `href="([^"]*field=address.city[^"]*)"`)
	team.reader.sees(readers, `that read address.city Consumer Contact Reads Owner Declared job00`)
	team.reader.sees(team.reader.linkIn(readers, `rel="next" href="(.*?)"`), `Declared job50 .* job51 .* All consumers History`)
}

func TestOnlyTheFirstRowsOfALargeSchemaNameTheirReaders(t *testing.T) {
	team := newTeam(t)
	var fields strings.Builder
	for i := range 2001 {
		fmt.Fprintf(&fields, "f%d:long? ", i)
	}
	must.Get(team.writer.Register(t.Context(), orders, schematest.Of(fields.String()+keyed), client.RegisterOptions{}))(t)
	team.writer.declare("archive")
	team.reader.sees("/ui/version?ref=orders", `Only the first 2000 rows.* f1999 long nullable read by archive f2000 long nullable id`)
	team.reader.sees("/ui/version?ref=orders&q=f2000", `f2000 long nullable read by archive`)
}

func TestDeclarationsDoNotCrowdVersionsOutOfTheGraph(t *testing.T) {
	team, notation := newTeam(t), keyed
	for i := range 21 {
		notation = fmt.Sprintf("f%d:long? %s", i, notation)
		must.Get(team.writer.Register(t.Context(), orders, schematest.Of(notation), client.RegisterOptions{}))(t)
		team.writer.declare(fmt.Sprint("job", i), "total")
	}
	older := team.reader.linkIn("/ui/streams/orders", `href="([^"]*)">Older changes`)
	for path, want := range map[string]int{"/ui/streams/orders": 20, older: 2} {
		if got := strings.Count(team.reader.fetch(path, nil).body, `class="dot`); got != want {
			t.Errorf("%s draws %d versions, not %d", path, got, want)
		}
	}
}
