package console_test

import (
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/dbtest"
)

func TestFindingAndFoldingFields(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	const page = "/ui/version?ref=orders"
	o.sees(page, `Key id .* Download .* Fold all .* id string key`)
	for query, want := range map[string]string{
		"address.CI":    `Unfold all address \S+ ?city string$`,
		"lines.sku":     `Unfold all lines .*sku string$`,
		"lines%5B%5D.s": `Unfold all lines .*sku string$`,
		"lines.city":    `No field matches`,
	} {
		o.sees(page+"&q="+query, want)
	}
	for link, want := range map[string]int{"Fold all": 0, "Unfold all": 3} {
		if got := strings.Count(o.fetch(o.linkIn(page, `href="([^"]*)">`+link), nil).body, "<details open>"); got != want {
			t.Errorf("%s leaves %d rows open, not %d", link, got, want)
		}
	}
}

func TestAPathIsFoundWithoutItsBackticks(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.register(client.Ref{Stream: "people"}, "address:struct<'post-code':string city:string>")
	o.sees("/ui/version?ref=people&q=address.post-code", `Unfold all address .*post-code string$`)
}

func TestLongMetadataAndWarningsCanBeOpened(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.register(client.Ref{Stream: "log"}, `note:string'{"doc":"`+strings.Repeat("x", 500)+markup+`"}' `+changeLog)
	o.sees("/ui/version?ref=log", `x… ?All of its metadata.*x<img`)
	o.sees(o.linkIn("/ui/version?ref=log", `href="(/ui/warnings[^"]*)"`), `Warnings of the export to .* WARNING`)
}

func TestADownloadIsNamedByItsVersion(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.register(o.fork(orders, "feature/id"), "note:string? "+keyed)
	got := o.fetch("/ui/download?ref=orders@feature/id&format=avro", nil).header.Get("Content-Disposition")
	if got != "attachment; filename=orders-feature_id-v2.avsc" {
		t.Errorf("got %s", got)
	}
}
