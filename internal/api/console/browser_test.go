package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func browser(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		dbtest.Need(t, fmt.Errorf("chromium %w", dbtest.ErrNotInstalled))
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func TestFromSearchToARefusedChange(t *testing.T) {
	ctx := browser(t)
	server := servertest.Start(t, dbtest.SQLite(t))
	seed(t, server)
	// leadsTo takes a step to another page, which must show the phrases and no injected element.
	leadsTo := func(step chromedp.Action[chromedp.Void], phrases ...string) {
		t.Helper()
		must.Get(chromedp.RunResponse(ctx, step))(t)
		shown := must.Get(chromedp.Run(ctx, chromedp.Evaluate[string](`document.querySelector("main").textContent`)))(t)
		injected := must.Get(chromedp.Run(ctx, chromedp.Evaluate[int](`document.querySelectorAll("main img").length`)))(t)
		for _, phrase := range phrases {
			if !strings.Contains(shown, phrase) || injected > 0 {
				t.Fatalf("want %q as text; the page has %d images, and:\n%s", phrase, injected, shown)
			}
		}
	}
	leadsTo(chromedp.Navigate("http://"+server.HTTPAddr), "orders", "other")
	leadsTo(chromedp.SendKeys(chromedp.CSS(`input[name=q]`), "postcode\r"), "orders", markup)
	leadsTo(chromedp.Click(chromedp.CSS(`a.stream`)), "postcode", markup)
	leadsTo(chromedp.Click(chromedp.CSS(`.tabs [href*=branches]`)), "feature/id", "epoch 2")
	leadsTo(chromedp.Click(chromedp.CSS(`a.compare`)), "would be refused", "KEY_TYPE_CHANGED")
	leadsTo(chromedp.Click(chromedp.CSS(`a.try`)), "against version 1", "</textarea>"+markup)
	leadsTo(chromedp.Click(chromedp.CSS(`#check`)), "the head already")
	must.Get(chromedp.Run(ctx, chromedp.Evaluate[string](`{ const box = document.querySelector("textarea"); box.value = box.value.replace('["id"]', "[]") }`)))(t)
	leadsTo(chromedp.Click(chromedp.CSS(`#check`)), "would be refused", "registry register orders@master", "--propose")

	shared := must.Get(chromedp.Run(ctx, chromedp.Location()))(t)
	leadsTo(chromedp.Navigate("http://"+server.HTTPAddr+"/ui/version?ref=orders"), markup, `{"doc":"</textarea>`+markup)
	leadsTo(chromedp.Navigate(shared), "KEY_FIELDS_CHANGED")
}
