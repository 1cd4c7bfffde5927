package postgres

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/schema"
)

var (
	nullBecomesDefault = pull.Cause{
		Rule: "SOURCE_NULL_BECOMES_DEFAULT",
		Harm: "with the connector's default settings, a null in these columns arrives as the column's default",
		Advice: "set ignore.default.for.nullables=true on the Avro converter, or replace.null.with.default=false on the JSON one; " +
			"if you flatten, set the latter on the transform too",
	}
	truncateNotSent = pull.Cause{
		Rule:   "SOURCE_TRUNCATE_NOT_SENT",
		Harm:   "TRUNCATE sends no record, so consumers keep every row",
		Advice: "to refuse it wherever a connector runs",
	}
	unprovedOrder = pull.Cause{
		Rule: pull.UnsafeOrder.Rule, Advice: pull.UnsafeOrder.Advice,
		Harm: "only the time of sending is known to put a row's records in order",
	}
	fieldNotSent = pull.Cause{
		Rule:   "CONNECTOR_LACKS_FIELD",
		Harm:   "CDC names a field that the connector does not add, so deleted or stale rows stay",
		Advice: "set the transform's delete.tombstone.handling.mode to rewrite-with-tombstone, and its add.fields to ts_ns",
	}
)

// bySettings returns a cause that the connector's settings decide. Without its file, it may not apply.
func (t *Table) bySettings(cause pull.Cause) pull.Cause {
	cause.IsAdvisory = t.connector.IsAssumed
	return cause
}

// checkConnector returns what the connector itself loses of the table's changes.
func (t *Table) checkConnector(hasCDC bool) (findings []pull.Finding) {
	losesNull := func(c *column) bool { return !c.NotNull && t.streams(c) && t.types.sentDefault(c) != "" }
	if names := t.columnsWhere(losesNull); names != "" && !t.connector.KeepsNulls {
		findings = append(findings, t.found(t.bySettings(nullBecomesDefault), names))
	}
	sendsTruncates := t.connector.SendsTruncates && t.publication != nil && t.publication.SendsTruncates
	if leaves := t.leavesWhere(func(r *relation) bool { return !r.GuardsTruncate }); hasCDC && !sendsTruncates && len(leaves) > 0 {
		findings = append(findings, t.mendable(t.bySettings(truncateNotSent), t.within("", leaves), refuseTruncate(leaves)))
	}
	return findings
}

// checkCDC returns what is wrong with the CDC fields that are not columns.
func (t *Table) checkCDC(cdc *schema.CDC) (findings []pull.Finding) {
	for _, name := range []string{cdc.DeletionFieldName, cdc.OrderingFieldName} {
		if slices.ContainsFunc(t.root.columns, func(c *column) bool { return t.connector.FieldName(c.Name) == name }) {
			continue
		}
		origin := name
		if flattening := t.connector.Flattening; flattening != nil {
			if i := slices.IndexFunc(flattening.Added, func(f debezium.AddedField) bool { return f.Name == name }); i >= 0 {
				origin = flattening.Added[i].Origin
			} else {
				findings = append(findings, t.found(fieldNotSent, name))
			}
		}
		switch {
		case name != cdc.OrderingFieldName:
		case connect.IsLogPosition(origin):
			findings = append(findings, t.found(t.bySettings(pull.UnsafeOrder), ""))
		case origin != name && !strings.HasPrefix(origin, "ts_"):
			findings = append(findings, t.found(unprovedOrder, name+" is "+origin))
		}
	}
	return findings
}
