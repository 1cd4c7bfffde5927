package backup_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestWarningsAreRestoredAndFoundByTheirRule(t *testing.T) {
	warnings := []string{"METADATA_REMOVED:a,b", "OTHER_RULE:PATH_ONLY:c"}
	source := dbtest.SQLite(t)
	must.Do(t, restore(t, source, format1(t), 0))
	s := must.Get(store.Open(t.Context(), source))(t)
	defer s.Close()
	stream := must.Get(s.Since(t.Context(), model.Position{}, 1))(t).Streams[0]
	must.Get(s.Commit(t.Context(), store.NewMutation(stream, model.StreamUpdated, "", model.Note{Warnings: warnings})))(t)

	dbtest.Each(t, func(t *testing.T, location string) {
		must.Do(t, restore(t, location, take(t, source), 0))
		restored := must.Get(store.OpenToRead(t.Context(), location))(t)
		defer restored.Close()
		events := must.Get(restored.FindEvents(t.Context(), store.EventQuery{}, store.Range{Last: math.MaxInt64, NewestFirst: true, Limit: 1}))(t)
		if diff := cmp.Diff(warnings, events[0].Warnings); diff != "" {
			t.Error(diff)
		}

		server := servertest.Start(t, location)
		for rule, want := range map[string]int{"METADATA_REMOVED": 1, "OTHER_RULE": 1, "METADATA": 0, "PATH_ONLY": 0} {
			found := must.Get(server.ListEvents(t.Context(), &pb.ListEventsRequest{Rule: rule}))(t).GetEvents()
			if len(found) != want {
				t.Errorf("%s found %d events, want %d", rule, len(found), want)
			}
		}
	})
}
