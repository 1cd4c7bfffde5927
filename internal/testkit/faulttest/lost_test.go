package faulttest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/must"
)

// verifyNothingLost checks that each version and schema id that a writer or a reader was given
// still means what it did then.
func (w *workload) verifyNothingLost(t *testing.T) {
	t.Helper()
	must.Do(t, errors.Join(w.findLostVersion(), w.findLostID()))
}

func (w *workload) findLostVersion() error {
	fresh := w.connect(w.servers[0].addr) // the callers' clients have cached what they were told
	for _, told := range w.versionsTold() {
		now, err := fresh.Version(w.t.Context(), told.Ref)
		if err != nil {
			return fmt.Errorf("version %s is lost: %w", told.Ref, err)
		}
		if now.Message != told.Message || now.SchemaID != told.SchemaID || now.KeySchemaID != told.KeySchemaID {
			return fmt.Errorf("version %s was %+v, and is now %+v", told.Ref, told, now)
		}
	}
	return nil
}

func (w *workload) findLostID() error {
	fresh := w.connect(w.servers[0].addr)
	for _, told := range w.versionsTold() {
		now, err := fresh.Schema(w.t.Context(), told.SchemaID)
		if err != nil {
			return fmt.Errorf("schema id %d is lost: %w", told.SchemaID, err)
		}
		if !now.Equal(told.Schema) {
			return fmt.Errorf("schema id %d, which was that of %s, now means another schema", told.SchemaID, told.Ref)
		}
	}
	return nil
}

func (w *workload) versionsTold() (versions []*client.Version) {
	for _, c := range w.calls {
		if c.version != nil {
			versions = append(versions, c.version)
		}
	}
	return versions
}
