package search

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"testing"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestTheIndexChangesNoAnswer(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	s := must.Get(store.Open(ctx, dbtest.SQLite(t)))(t)
	defer s.Close()
	f := must.Get(feed.Open(ctx, s, 1<<20, slog.New(slog.DiscardHandler)))(t)
	stopped := make(chan struct{})
	go func() {
		f.Run(ctx)
		close(stopped)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	indexed, plain, writes := New(f), New(f), registry.New(s, f, auth.Authenticator{}, 1)
	anyone := auth.Anonymous()

	names := []string{"id", "x.y", "a`b", "with space", "y"}
	register := func(stream, outer, inner, metadata string) {
		text := fmt.Sprintf(`{"fields":[{"name":%q,"schema":{"nullable":true,"dataType":{"type":"struct","subFields":[
			{"name":%q,"schema":{"nullable":true,"dataType":{"type":"long"},"customMetadata":%s}}]}}}]}`, outer, inner, metadata)
		must.Get(writes.Make(ctx, anyone, change.Register{Stream: stream, Schema: schema.Inspect([]byte(text), schema.JSON), AllowMissing: true, AllowRemoval: true}, false))(t)
	}
	filters := []FieldFilter{
		{Field: "late"},
		{Field: "*y"},
		{Field: "x*"},
		{Field: "id.*"},
		{Field: "y", Stream: "s1*"},
		{Metadata: []string{"pii=true"}},
		{Metadata: []string{"a=b=c"}},
		{Metadata: []string{"*i"}},
		{Labels: []string{"team=sal*"}},
	}
	for i, outer := range names {
		for j, inner := range names {
			register(fmt.Sprintf("s%d%d", i, j), outer, inner, []string{`{}`, `{"pii":true}`, `{"a=b":"c"}`}[(i+j)%3])
			filters = append(filters, FieldFilter{Field: inner}, FieldFilter{Field: outer + "." + inner})
		}
	}
	filters = append(filters, FieldFilter{Field: "`x.y`.`a``b`"})
	must.Get(writes.Make(ctx, anyone, change.CreateStream{
		Stream: "labelled", Labels: map[string]string{"team": "sales"},
		Schema: schema.Inspect([]byte(schematest.JSON("n:long")), schema.JSON),
	}, false))(t)
	must.Do(t, indexed.updateIndex(ctx))
	register("s00", "late", "y", `{}`) // which the index has not seen

	search := func(r *Searcher, filter FieldFilter) (found []string) {
		for page := (paging.Page{Size: 2}); ; {
			list := must.Get(r.Fields(ctx, anyone, filter, page))(t)
			for _, field := range list.Items {
				found = append(found, field.Head.Stream+"/"+field.Path)
			}
			if page.Token = list.Next; page.Token == "" {
				return found
			}
		}
	}
	for _, filter := range filters {
		if got, want := search(indexed, filter), search(plain, filter); !slices.Equal(got, want) {
			t.Errorf("%+v finds %v with the index, and %v without", filter, got, want)
		}
	}
	for _, typed := range []Query{"SPACE", "x.y", "late", "s1", "pii=true", "team=sales", "PII=True", "n Sales", "late y"} {
		got, want := must.Get(indexed.Streams(ctx, anyone, typed, paging.Page{}))(t), must.Get(plain.Streams(ctx, anyone, typed, paging.Page{}))(t)
		if len(want.Items) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s finds %v with the index, and %v without", typed, got, want)
		}
	}
	looked := slices.Collect(indexed.candidates(f.View().Snapshot(), "", "", FieldFilter{Field: "n"}.wordPatterns()))
	if len(looked) != 2 {
		t.Errorf("a search looks at %d streams, and not only at its match and the one that has changed", len(looked))
	}
}
