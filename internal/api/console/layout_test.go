package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// sidewaysScrollers lists what must be scrolled sideways to be seen, apart from the picture and the editor.
const sidewaysScrollers = `[...document.querySelectorAll("html, .scroll, .tree, pre")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.className || e.tagName)`

func TestPagesFitTheirWindow(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	long := strings.Repeat("w", 120)
	deep := strings.Repeat("a_nested_field:struct<", 20) + long + ":long" + strings.Repeat(">", 20)
	user := o.hire(long, "admin:*")
	user.register(client.Ref{Stream: long}, deep)
	user.fork(orders, long)
	user.declare("billing", "total")
	_, proposal := user.propose(rekeyed)
	branch := o.fork(orders, "busy")
	notation := keyed
	for i := range 12 {
		notation += fmt.Sprintf(" f%d:long?", i)
		o.register(branch, notation)
	}
	b := user.openTab()
	for _, width := range []int64{1200, 390} {
		must.Get(chromedp.Run(b.ctx, chromedp.EmulateViewport(width, 800)))(t)
		for _, path := range []string{
			"/ui/", "/ui/?q=w", "/ui/version?ref=" + long, "/ui/compare?a=orders&b=" + long, "/ui/proposals", proposal,
			"/ui/streams/orders", "/ui/streams/" + long, "/ui/streams/orders/consumers", "/ui/streams/orders/proposals", "/ui/streams/orders/history", "/ui/streams/orders/settings", "/ui/streams/orders/branches",
		} {
			b.open(path)
			if tooWide := b.evaluate(sidewaysScrollers); tooWide != "" {
				t.Errorf("at %d px, %s is too wide on %.40s", width, tooWide, path)
			}
		}
		if b.evaluate(`document.querySelector(".dot:last-child").getBoundingClientRect().right < innerWidth`) != "true" {
			t.Errorf("at %d px, the picture's newest version is out of sight", width)
		}
	}
}
