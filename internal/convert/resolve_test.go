package convert_test

import (
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

func TestTheHeadReadsEveryLiveRecordThroughAnAvroLibrary(t *testing.T) {
	needed := []string{"defaults", "renames", "nested renames", "renamed structs", "reverts", "keys", "replaced rows"}
	simulate(t, compat.BackwardTransitive, needed, func(e *epoch) {
		e.checkReader(e.head(), e.versions, func(reader, writer *node, version int) bool {
			return reader == writer || reader.was[version] == writer
		})
	})
}

func TestEveryLiveVersionReadsTheHeadsRecordsThroughAnAvroLibrary(t *testing.T) {
	simulate(t, compat.ForwardTransitive, []string{"defaults", "reverts", "keys", "replaced rows"}, func(e *epoch) {
		for _, old := range e.versions[:e.head().index] {
			// An old reader loses a field that has a name which it does not know.
			e.checkReader(old, []*version{e.head()}, func(reader, writer *node, _ int) bool {
				return writer.was[old.index] == reader && reader.answersTo(writer.name)
			})
		}
	})
}

// simulate makes random changes and reverts to an epoch, and calls check after each that goes through.
// It fails unless each of the needed things was covered.
func simulate(t *testing.T, mode compat.Mode, needed []string, check func(*epoch)) {
	t.Helper()
	covered := map[string]int{}
	schematest.Check(t, func(t *rapid.T) {
		e := &epoch{t: t, mode: mode, covered: covered}
		e.add(e.draft(schematest.Schemas().Draw(t, "schema")))
		for range 30 {
			if len(e.versions) > 1 && rapid.IntRange(0, 9).Draw(t, "revert") == 5 {
				e.versions = e.versions[:rapid.IntRange(1, len(e.versions)-1).Draw(t, "to")]
				covered["reverts"]++
				check(e)
			} else if e.register(e.candidate()) {
				covered["changes"]++
				check(e)
			}
		}
	})
	t.Log("covered:", covered)
	for _, what := range needed {
		if covered[what] == 0 {
			t.Errorf("no %s were covered", what)
		}
	}
}

// An epoch holds the live versions. A revert drops the later ones, and their records with them.
type epoch struct {
	t        *rapid.T
	mode     compat.Mode
	versions []*version
	covered  map[string]int
}

type version struct {
	index   int
	schema  *schema.Schema
	root    *node
	avro    *avro.Schema
	tree    avro.SchemaNode
	keyAvro *avro.Schema
	records []logged
}

// A logged record is one as its producer wrote it.
type logged struct {
	value   any
	encoded []byte
	role    role
}

// A role is what a record means to the CDC table.
type role struct {
	key      string
	ordering any
	deleted  bool
}

func (e *epoch) head() *version { return e.versions[len(e.versions)-1] }

// candidate returns the head with a random edit. Now and then it gives a field's former name to a new
// field, which takes two edits that chance seldom puts together.
func (e *epoch) candidate() *schema.Schema {
	head := e.head()
	i := slices.IndexFunc(head.root.children, func(n *node) bool { return len(n.formerNames) > 0 })
	if i < 0 || rapid.IntRange(0, 9).Draw(e.t, "reuse a name") != 5 {
		return schematest.Edit(e.t, head.schema)
	}
	renamed, s := head.root.children[i], *head.schema
	s.Fields = append(slices.Clone(s.Fields), schema.Field{Name: renamed.formerNames[0], FieldSchema: schema.FieldSchema{Type: renamed.Type, Nullable: true}})
	s.Fields[i].Metadata = schema.Metadata{}
	return &s
}

// draft returns the version that s would be, with the past of each field.
func (e *epoch) draft(s *schema.Schema) *version {
	v := &version{index: len(e.versions), schema: s, root: rootOf(e.t, s)}
	for _, old := range e.versions {
		v.root.was[old.index] = old.root
	}
	v.root.trace(v.index - 1)
	return v
}

// register makes s the head if the gate allows it. It passes over the two kinds of change that the
// manual says an Avro reader may refuse.
func (e *epoch) register(s *schema.Schema) bool {
	var history []*schema.Schema
	for _, v := range e.versions {
		history = append(history, v.schema)
	}
	findings, changes := compat.Check(s, compat.HistoryOf(history...), compat.Policy{Mode: e.mode, AllowRemoval: true})
	if !findings.Allowed() || len(changes) == 0 {
		return false
	}
	v := e.draft(s)
	if changesPrecision(v.root) {
		e.covered["skipped for a decimal's precision"]++
		return false
	}
	e.t.Logf("version %d: %s", v.index+1, s.Canonical())
	e.add(v)
	return true
}

func changesPrecision(root *node) (found bool) {
	root.walk(func(n *node) {
		for _, old := range n.was {
			before, wasDecimal := old.Type.(schema.Decimal)
			after, isDecimal := n.Type.(schema.Decimal)
			oldPrecision, oldScale := before.Digits()
			precision, scale := after.Digits()
			found = found || wasDecimal && isDecimal && oldScale == scale && oldPrecision != precision
		}
	})
	return found
}

// add makes v the head, and writes some records under it.
func (e *epoch) add(v *version) {
	v.avro = avroOf(e.t, v.schema)
	v.tree = *v.avro.Root()
	if key := v.schema.KeySchema(); key != nil {
		v.keyAvro = avroOf(e.t, key)
	}
	validator := must.Get(record.NewValidator(v.schema))(e.t)
	for range 2 {
		drawn := schematest.Record(e.t, v.schema)
		value := v.withAvroNames(drawn.Go)
		written := logged{value: drawn.Go, encoded: must.Get(v.avro.Encode(value))(e.t), role: v.roleOf(e.t, value)}
		written.role.key = string(must.Get(validator.Key([]byte(drawn.JSON)))(e.t))
		v.records = append(v.records, written)
	}
	e.versions = append(e.versions, v)
}

func (v *version) withAvroNames(value any) map[string]any {
	members, _ := withAvroNames(value, v.root, v.tree).(map[string]any)
	return members
}

// roleOf takes a record that has Avro's names. The Avro library encodes its key.
func (v *version) roleOf(t must.T, value map[string]any) role {
	var r role
	if v.keyAvro != nil {
		r.key = string(must.Get(v.keyAvro.Encode(value))(t))
	}
	if cdc := v.schema.CDC; cdc != nil {
		member := func(name string) any {
			i := slices.IndexFunc(v.schema.Fields, func(f schema.Field) bool { return f.Name == name })
			return value[v.tree.Fields[i].Name]
		}
		r.ordering, r.deleted = member(cdc.OrderingFieldName), member(cdc.DeletionFieldName) == true
	}
	return r
}

// checkReader has the Avro library read the writers' records with the reader's schema, and compares
// values, key bytes and the CDC table. sameField is given the index of the writer's version.
func (e *epoch) checkReader(reader *version, writers []*version, sameField func(reader, writer *node, version int) bool) {
	sameNumber := cmp.Comparer(func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
	var asWritten, asRead []role
	for _, writer := range writers {
		resolved, err := avro.Resolve(writer.avro, reader.avro)
		if err != nil {
			e.t.Fatalf("version %d cannot read version %d: %v", reader.index+1, writer.index+1, err)
		}
		model := reading{t: e.t, covered: e.covered, sameField: func(r, w *node) bool { return sameField(r, w, writer.index) }}
		for _, written := range writer.records {
			var got map[string]any
			must.Get(resolved.Decode(written.encoded, &got))(e.t)
			want := reader.withAvroNames(model.read(reader.root, writer.root, written.value, 0))
			if diff := cmp.Diff(want, got, sameNumber, cmpopts.EquateEmpty()); diff != "" {
				e.t.Fatalf("version %d misreads version %d (-want +got):\n%s", reader.index+1, writer.index+1, diff)
			}
			read := reader.roleOf(e.t, got)
			if read.key != written.role.key {
				e.t.Fatalf("version %d has the key %x for version %d's %x", reader.index+1, read.key, writer.index+1, written.role.key)
			}
			if read.key != "" {
				e.covered["keys"]++
			}
			asWritten, asRead = append(asWritten, written.role), append(asRead, read)
		}
	}
	if reader.schema.CDC != nil || writers[0].schema.CDC != nil {
		if diff := cmp.Diff(e.table(asWritten), e.table(asRead)); diff != "" {
			e.t.Fatalf("version %d has another table (-want +got):\n%s", reader.index+1, diff)
		}
	}
}

// table returns the place in the log of each key's row.
func (e *epoch) table(log []role) map[string]int {
	rows := map[string]int{}
	for i, r := range log {
		winner, seen := rows[r.key]
		if seen && compareOrdering(r.ordering, log[winner].ordering) < 0 {
			continue
		}
		if seen {
			e.covered["replaced rows"]++
		}
		rows[r.key] = i
	}
	for key, winner := range rows {
		if log[winner].deleted {
			delete(rows, key)
		}
	}
	return rows
}

// compareOrdering puts null first, and compares strings by their bytes and all else by value.
func compareOrdering(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	if text, ok := a.(string); ok {
		other, _ := b.(string)
		return strings.Compare(text, other)
	}
	return magnitude(a).Cmp(magnitude(b))
}

func magnitude(value any) *big.Rat {
	switch v := value.(type) {
	case int32:
		return big.NewRat(int64(v), 1)
	case int64:
		return big.NewRat(v, 1)
	case time.Time:
		return big.NewRat(v.UnixMilli(), 1)
	case *big.Rat:
		return v
	}
	return new(big.Rat)
}
