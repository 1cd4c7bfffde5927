package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A catalog is what is known of a database. Its types' exported fields are the columns of their queries.
type catalog struct {
	version int
	// relations are sorted by schema and name.
	relations []*relation
	types     map[uint32]*dataType
	// publications has the names of all, even of those with no table.
	publications []string
}

// A relation is a table or a partition.
type relation struct {
	OID, Root    uint32
	Schema, Name string
	// SQL is its name as a statement has it.
	SQL         string
	Partitioned bool
	// Identity is d for its primary key, f for the full row, i for an index and n for nothing.
	Identity string
	HasToast bool
	// PartitionKey has 0 for an expression.
	PartitionKey []int16
	// Unlogged is set only for a partition, since such a table is not read.
	Unlogged bool
	// Dropped has the numbers of the columns that it has lost.
	Dropped []int16
	// GuardsTruncate is set if a trigger can refuse a TRUNCATE.
	GuardsTruncate bool

	// columns are sorted by number.
	columns []*column
	// indexes are in the order in which Debezium looks for a key among them.
	indexes []*index
	// publications has those that name it, or name a table that it is a partition of.
	publications []*published
}

// In a trigger's type, 2 means BEFORE and 32 TRUNCATE.
const selectRelations = `
	SELECT c.oid, COALESCE(pg_partition_root(c.oid)::oid, c.oid), n.nspname::text, c.relname::text, format('%I.%I', n.nspname, c.relname),
		c.relkind = 'p', c.relreplident::text, c.reltoastrelid <> 0, COALESCE(p.partattrs::int2[], '{}'), c.relpersistence <> 'p',
		ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attisdropped),
		EXISTS (SELECT FROM pg_trigger g JOIN pg_proc f ON f.oid = g.tgfoid
			WHERE g.tgrelid = c.oid AND g.tgtype & 34 = 34 AND g.tgenabled IN ('O', 'A') AND f.prosrc ~* '\mraise\s+(exception|sqlstate|using|'')')
	FROM pg_class c
	JOIN pg_namespace n ON n.oid = c.relnamespace
	LEFT JOIN pg_partitioned_table p ON p.partrelid = c.oid
	WHERE c.relkind IN ('r', 'p') AND (c.relpersistence = 'p' OR c.relispartition) AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
	ORDER BY n.nspname, c.relname`

type column struct {
	Relation  uint32
	Number    int16
	Name, SQL string
	Type      uint32
	Modifier  int32
	TypeSQL   string
	// NotNull and Default may come from the column's domain.
	NotNull   bool
	Toastable bool
	// Generated is s for a stored column, v for a virtual one, and else empty.
	Generated string
	Identity  bool
	Comment   string
	// Missing is an array of one item: the value in rows that are older than the column. Default is an expression.
	Missing, Default string
	// Rewritten is set if the table's file is newer than the column's default. Missing is then empty even if
	// the default filled older rows, since a rewrite stores the value in each of them. A domain's default always counts.
	Rewritten bool
}

// isFilled reports whether the rows that are older than the column may have got a value with it.
func (c *column) isFilled() bool {
	return c.Missing != "" || c.Rewritten && !strings.HasPrefix(c.Default, "NULL::")
}

// Given a table, pg_get_expr compares all of its columns' names with each other, which takes minutes for
// all the defaults of a wide one. So it gets the table only for a virtual column, which names other columns.
// One counter numbers both defaults and tables' files, so their order shows which is the newer.
const selectColumns = `
	SELECT a.attrelid, a.attnum, a.attname::text, quote_ident(a.attname), a.atttypid, a.atttypmod, format_type(a.atttypid, a.atttypmod),
		a.attnotnull OR t.typnotnull, a.attlen = -1 AND a.attstorage <> 'p', a.attgenerated::text, a.attidentity <> '', COALESCE(d.description, ''),
		COALESCE(a.attmissingval::text, ''),
		COALESCE(CASE WHEN c.relispartition THEN '' WHEN a.attgenerated = '' THEN pg_get_expr(COALESCE(f.adbin, t.typdefaultbin), 0)
			WHEN a.attgenerated = 'v' THEN pg_get_expr(f.adbin, f.adrelid) END, ''),
		COALESCE(f.oid < c.relfilenode, t.typdefaultbin IS NOT NULL)
	FROM pg_attribute a
	JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p')
	JOIN pg_type t ON t.oid = a.atttypid
	LEFT JOIN pg_description d ON d.classoid = 'pg_class'::regclass AND d.objoid = a.attrelid AND d.objsubid = a.attnum
	LEFT JOIN pg_attrdef f ON f.adrelid = a.attrelid AND f.adnum = a.attnum
	WHERE a.attnum > 0 AND NOT a.attisdropped
	ORDER BY a.attrelid, a.attnum`

// An index is a unique one over plain columns.
type index struct {
	Relation                     uint32
	SQL                          string
	Primary, Immediate, Identity bool
	// Inherited is set if it is a part of an index on the parent.
	Inherited bool
	// Binding is set if it holds for all rows: it is valid, and not partial.
	Binding bool
	// Columns are in the index's order. AllColumns goes on with those that it only includes.
	Columns, AllColumns []int16
}

// A parent's primary key is not valid until every partition has it, but still counts as its key.
const selectIndexes = `
	SELECT indrelid, quote_ident(relname), indisprimary, indimmediate, indisreplident, relispartition,
		(indisvalid OR indisprimary) AND indpred IS NULL, (indkey::int2[])[0:indnkeyatts - 1], (indkey::int2[])[0:indnatts - 1]
	FROM pg_index
	JOIN pg_class c ON c.oid = indexrelid
	WHERE indisunique AND indexprs IS NULL
	ORDER BY indisclustered DESC, relname`

type dataType struct {
	OID  uint32
	Name string
	// Kind is d for a domain, e for an enum, r for a range, and so on.
	Kind string
	// Base and Modifier are a domain's, and Element is an array's.
	Base     uint32
	Modifier int32
	Element  uint32
	// Labels are an enum's, in order.
	Labels []string
}

// isArray is false of types such as int2vector, which only store their values as an array does.
func (t *dataType) isArray() bool {
	return t.Element != 0 && t.Kind == "b" && strings.HasPrefix(t.Name, "_")
}

const selectTypes = `
	SELECT oid, typname::text, typtype::text, typbasetype, typtypmod, CASE WHEN typcategory = 'A' THEN typelem ELSE 0 END,
		CASE WHEN typtype = 'e' THEN ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END
	FROM pg_type t`

// A published is one table's entry in one publication.
type published struct {
	// Leaf is the table or partition that holds the rows. Relation is the one under whose name they are sent.
	Leaf, Relation                                           uint32
	Publication, SQL                                         string
	SendsInserts, SendsUpdates, SendsDeletes, SendsTruncates bool
	ViaRoot, SendsGenerated                                  bool
	// List has the numbers of the listed columns, if there is a list. FilterColumns has those in Filter.
	List          []int16
	Filter        string
	FilterColumns []int16

	relation *relation
	// listed has the names in List.
	listed map[string]bool
	// isAssumed is set if the connector is yet to make the publication.
	isAssumed bool
}

func (p *published) needsIdentity() bool { return p.SendsUpdates || p.SendsDeletes }

// Column lists and row filters came with Postgres 15, and publishing generated columns with 18. The query
// reads them through to_jsonb, which gives null where an older release has no such column.
const selectPublished = `
	SELECT COALESCE(tree.relid::oid, c.oid), c.oid, p.pubname::text, quote_ident(p.pubname), p.pubinsert, p.pubupdate, p.pubdelete, p.pubtruncate, p.pubviaroot,
		COALESCE(to_jsonb(p) ->> 'pubgencols' = 's', FALSE),
		ARRAY(SELECT m[1]::int2 FROM regexp_matches(to_jsonb(r) ->> 'prattrs', '(\d+)', 'g') m),
		COALESCE(to_jsonb(t) ->> 'rowfilter', ''),
		ARRAY(SELECT m[1]::int2 FROM regexp_matches(to_jsonb(r) ->> 'prqual', ':varattno (\d+)', 'g') m)
	FROM pg_publication_tables t
	JOIN pg_publication p ON p.pubname = t.pubname
	JOIN pg_namespace n ON n.nspname = t.schemaname
	JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
	LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
	LEFT JOIN LATERAL pg_partition_tree(c.oid) tree ON TRUE
	ORDER BY p.pubname, c.oid`

// A partitioned table is published as its partitions, so selectPublished lacks one that has none yet, as
// in a scratch database. These rows have the same columns.
const selectPublishedParents = `
	SELECT c.oid, c.oid, p.pubname::text, quote_ident(p.pubname), p.pubinsert, p.pubupdate, p.pubdelete, p.pubtruncate, p.pubviaroot,
		COALESCE(to_jsonb(p) ->> 'pubgencols' = 's', FALSE), '{}'::int2[], '', '{}'::int2[]
	FROM pg_publication p, pg_class c
	WHERE c.relkind = 'p' AND NOT c.relispartition AND NOT p.pubviaroot
		AND (p.puballtables OR (p.oid, c.oid) IN (SELECT prpubid, prrelid FROM pg_publication_rel) %s)`

// The first releases of Postgres that can publish a whole schema, and a generated column.
const (
	publishesSchemas   = 150000
	publishesGenerated = 180000
)

// fixSettings makes values print the same on every server, and keeps a user's functions from shadowing the catalog's.
const fixSettings = `
	SELECT current_setting('server_version_num')::int, ARRAY(SELECT pubname::text FROM pg_catalog.pg_publication),
		pg_catalog.set_config('search_path', 'pg_catalog', true),
		set_config('DateStyle', 'ISO', true), set_config('TimeZone', 'UTC', true), set_config('bytea_output', 'hex', true),
		set_config('standard_conforming_strings', 'on', true), set_config('lc_monetary', 'C', true), set_config('jit', 'off', true)`

// readCatalog takes the same few queries, however many tables there are.
func readCatalog(ctx context.Context, conn *pgx.Conn) (*catalog, error) {
	var (
		c            = &catalog{types: map[uint32]*dataType{}}
		columns      []*column
		indexes      []*index
		types        []*dataType
		publications []*published
		parents      []*published
	)
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// After a failure the transaction refuses the rest, so the first error is the cause.
		return cmp.Or(
			tx.QueryRow(ctx, fixSettings).Scan(&c.version, &c.publications, nil, nil, nil, nil, nil, nil, nil),
			readAll(ctx, tx, selectRelations, &c.relations),
			readAll(ctx, tx, selectColumns, &columns),
			readAll(ctx, tx, selectIndexes, &indexes),
			readAll(ctx, tx, selectTypes, &types),
			readAll(ctx, tx, selectPublished, &publications),
			readAll(ctx, tx, c.selectPublishedParents(), &parents),
		)
	})
	if err != nil {
		return nil, err
	}
	byOID := make(map[uint32]*relation, len(c.relations))
	for _, r := range c.relations {
		byOID[r.OID] = r
	}
	for _, column := range columns {
		if r := byOID[column.Relation]; r != nil {
			r.columns = append(r.columns, column)
		}
	}
	for _, index := range indexes {
		if r := byOID[index.Relation]; r != nil {
			r.indexes = append(r.indexes, index)
		}
	}
	for _, t := range types {
		c.types[t.OID] = t
	}
	for _, p := range slices.Concat(publications, parents) {
		p.relation = byOID[p.Relation]
		if r := byOID[p.Leaf]; r != nil && p.relation != nil {
			p.listed = map[string]bool{}
			for _, name := range p.relation.namesOf(p.List) {
				p.listed[name] = true
			}
			r.publications = append(r.publications, p)
		}
	}
	return c, nil
}

func (c *catalog) selectPublishedParents() string {
	if c.version < publishesSchemas {
		return fmt.Sprintf(selectPublishedParents, "")
	}
	return fmt.Sprintf(selectPublishedParents, "OR (p.oid, c.relnamespace) IN (SELECT pnpubid, pnnspid FROM pg_publication_namespace)")
}

func readAll[Row any](ctx context.Context, tx pgx.Tx, sql string, into *[]*Row) (err error) {
	rows, _ := tx.Query(ctx, sql) // the rows report any error
	*into, err = pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Row])
	return err
}
