package debezium

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/schema"
)

// A Flattening takes each row out of its envelope.
type Flattening struct {
	// Added are the fields that follow the columns.
	Added []AddedField
}

// An AddedField is one that flattening adds to a row.
type AddedField struct {
	schema.Field
	// Origin is its path in the envelope, such as source.lsn. It is empty for the deletion flag.
	Origin string
}

// envelopeFields are those that flattening can add, by their paths.
var envelopeFields = map[string]schema.Type{
	"op": schema.String, "ts_ms": schema.Long, "ts_us": schema.Long, "ts_ns": schema.Long,
	"transaction.id": schema.String, "transaction.total_order": schema.Long, "transaction.data_collection_order": schema.Long,
	"source.version": schema.String, "source.connector": schema.String, "source.name": schema.String, "source.snapshot": schema.String,
	"source.db": schema.String, "source.schema": schema.String, "source.table": schema.String, "source.sequence": schema.String,
	"source.ts_ms": schema.Long, "source.ts_us": schema.Long, "source.ts_ns": schema.Long,
	"source.txId": schema.Long, "source.lsn": schema.Long, "source.xmin": schema.Long, "source.origin": schema.String, "source.origin_lsn": schema.Long,
}

func (c *Connector) readTransforms(s *settings) {
	for _, alias := range s.list("transforms") {
		if !topicName.MatchString(alias) {
			s.fail("transforms", "must be a list of names")
			return
		}
		at := "transforms." + alias + "."
		class := s.class(at + "type")
		if s.text(at+"predicate") != "" {
			c.cannotTell(at + "predicate is set, and the transform is taken to apply to all records")
		}
		switch class {
		case "io.debezium.transforms.ExtractNewRecordState":
			c.readFlattening(s, at)
		case RegexRouter:
			c.routers = append(c.routers, router{topic: readRewrite(s, at+"regex", at+"replacement"), isOfRekey: strings.HasPrefix(alias, RekeyAlias)})
		case "io.debezium.transforms.ByLogicalTableRouter":
			c.routers = append(c.routers, readLogicalRouter(s, at, "__dbz__physicalTableIdentifier"))
		case "io.debezium.transforms.ToLogicalTopicRouter":
			c.routers = append(c.routers, readLogicalRouter(s, at, "__dbz__sourceIdentifier"))
		case "":
			s.fail(at+"type", "is required")
		default:
			c.cannotTell(at + "type is " + class)
		}
	}
}

func (c *Connector) readFlattening(s *settings, at string) {
	c.Flattening = new(Flattening)
	c.KeepsNulls = c.KeepsNulls && !s.flag(at+"replace.null.with.default", true)
	add := func(name string, t schema.Type, origin string) {
		field := schema.Field{Name: name, FieldSchema: schema.FieldSchema{Type: t, Nullable: true}}
		c.Flattening.Added = append(c.Flattening.Added, AddedField{field, origin})
	}

	deletes := at + "delete.tombstone.handling.mode"
	switch s.choice(deletes, "tombstone", "delete-to-tombstone", "drop", "rewrite", "rewrite-with-tombstone") {
	case "drop":
		c.dropsRecords(deletes + " drops deletes")
	case "rewrite", "rewrite-with-tombstone":
		add(connect.DeletionField, schema.String, "")
	}

	prefix := "__"
	if _, isSet := s.values[at+"add.fields.prefix"]; isSet {
		prefix = s.matching(at+"add.fields.prefix", plainName, "the start of a field's name")
	}
	for _, entry := range s.list(at + "add.fields") {
		path, name, _ := strings.Cut(entry, ":")
		name = cmp.Or(name, strings.ReplaceAll(path, ".", "_"))
		candidates := []string{path, "transaction." + path, "source." + path}
		i := slices.IndexFunc(candidates, func(origin string) bool { return envelopeFields[origin] != nil })
		if i < 0 || !plainName.MatchString(name) {
			c.cannotTell(at + "add.fields names a field that the envelope is not known to have")
			continue
		}
		add(prefix+name, envelopeFields[candidates[i]], candidates[i])
	}

	// In older releases of Debezium, the last two decide what becomes of a delete.
	for _, name := range []string{"route.by.field", "drop.fields.header.name", "delete.handling.mode", "drop.tombstones"} {
		if s.text(at+name) != "" {
			c.cannotTell(at + name + " is set")
		}
	}
}
