package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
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
	team.reader.sees("/ui/streams/orders/consumers", `Consumers 53 .* billing #billing<img.*?> total will@example.com \d+ minutes? ago, at master:1 .*job48[^j]*job48[^j]*Next page`)
	team.reader.sees("/ui/version?ref=orders", `city string read by job00, job01, job02 and 49 more`)
	readers := team.reader.linkIn("/ui/version?ref=orders&q=city", `href="([^"]*field=address.city[^"]*)"`)
	team.reader.sees(readers, `that read address.city Consumer Contact Reads Owner Declared job00`)
	team.reader.sees(team.reader.linkIn(readers, `rel="next" href="(.*?)"`), `Declared job50 .* job51 .* All consumers$`)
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
	older := team.reader.linkIn("/ui/streams/orders/branches", `href="([^"]*)">Older changes`)
	for path, want := range map[string]int{"/ui/streams/orders/branches": 20, older: 2} {
		if got := strings.Count(team.reader.fetch(path, nil).body, `class="dot`); got != want {
			t.Errorf("%s draws %d versions, not %d", path, got, want)
		}
	}
}

func TestAConsumerThatAWaiverBrokeLooksBroken(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		o.declare("archive")
		o.declare("stock", "lines")
		must.Get(o.API().RegisterSchema(t.Context(), &pb.RegisterSchemaRequest{
			Stream: "orders", Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: jsonOf(strings.Replace(keyed, "total:long", "total:date", 1))},
			Waive: []string{"TYPE_CHANGED:total", "CONSUMER_BROKEN:total"}, Reason: "it was never filled",
		}))(t)
		o.sees("/ui/streams/orders", `Cannot read the head: archive Fields`)
		o.sees("/ui/streams/orders/consumers", `archive cannot read the head.*date.* all fields of version 1 .* stock #stock`)
	})
}

func TestTheFewWhoAreBehindAreFoundAmongMany(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		for i := range 120 {
			o.declare(fmt.Sprintf("job%03d", i), "total")
		}
		must.Get(o.Reset(t.Context(), client.Ref{Stream: "orders", Number: 1}, client.ResetOptions{Reason: "replay"}))(t)
		for i := range 120 {
			if i != 70 && i != 110 {
				must.Get(o.DeclareConsumer(t.Context(), fmt.Sprintf("job%03d", i), orders, client.DeclareOptions{Fields: []string{"total"}, Refresh: true}))(t)
			}
		}
		o.sees("/ui/streams/orders", `Yet to replay epoch 2: job070, job110 Fields`)
		o.sees("/ui/version?ref=orders", `Read by 120 consumers, of which 2 behind`)
		o.sees(o.linkIn("/ui/version?ref=orders", `of which <a href="(.*?)"`), `Declared job070 behind[^j]*job070[^j]*job110 behind[^j]*job110[^j]*All consumers$`)
	})
}

func TestTheReadersOfAFieldWithAnOddName(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		o.register(orders, "'P&L':long? 'Order #':long? 'VAT+duty':long? '100%':long? "+keyed)
		b := o.openTab()
		for i, name := range []string{"P&L", "Order #", "VAT+duty", "100%"} {
			consumer := fmt.Sprint("job", i)
			o.declare(consumer, "`"+name+"`")
			b.open("/ui/version?ref=orders&q=" + url.QueryEscape(name))
			b.open(b.evaluate(`document.querySelector("a.readers").getAttribute("href")`))
			b.sees("tbody th", "^"+consumer+"$")
			b.fill("[name=field]", name)
			b.click("main button")
			b.sees("tbody th", "^"+consumer+"$")
		}
		b.fill("[name=field]", "totl")
		b.click("main button")
		b.sees(".caution", "no such field")
	})
}

func TestContactsAreLinks(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	const contact = "Ops <ops?x@example.com>, #ops (https://example.com/a?b=c&d). javascript:alert(1)"
	must.Get(o.DeclareConsumer(t.Context(), "billing", orders, client.DeclareOptions{Contact: contact}))(t)
	page := o.fetch("/ui/streams/orders/consumers", nil)
	page.check(t, http.StatusOK, regexp.QuoteMeta(contact))
	var links []string
	for _, link := range regexp.MustCompile(`href="([^"]*)" rel="noreferrer"`).FindAllStringSubmatch(page.body, -1) {
		links = append(links, html.UnescapeString(link[1]))
	}
	if got := strings.Join(links, " "); got != "mailto:ops%3Fx@example.com https://example.com/a?b=c&d" {
		t.Errorf("the links are %s", got)
	}
}
