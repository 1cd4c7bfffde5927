package compat

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// A rule is one way for a change to do harm. The manual's tables are made from these.
type rule struct {
	id       string
	severity schema.Severity
	when     string
	why      string
	hint     string
}

var (
	keyFieldsChanged = rule{
		id:       KeyFieldsChanged,
		severity: schema.Gated,
		when:     "a field is added to or removed from the key, even its first or last, or has another column id",
		why:      "records are grouped by another key, so a row's new records land on another partition than its old ones",
		hint:     "restore the key, or reset the branch",
	}
	keyOrderChanged = rule{
		id:       "KEY_ORDER_CHANGED",
		severity: schema.Gated,
		when:     "the key has the same names in another order",
		why:      "the key's bytes change, so its new records land on another partition than its old ones",
		hint:     "restore the order, or reset the branch",
	}
	keyTypeChanged = rule{
		id:       KeyTypeChanged,
		severity: schema.Gated,
		when:     "a key field has another type as written, even a wider one, or another source type; or its [column](postgres.md#what-a-file-gets) has a type that alters its values",
		why:      "a key's bytes pick its partition, so new records may part from old ones",
		hint:     "restore the type, or reset the branch",
	}
	keyNullabilityChanged = rule{
		id:       KeyNullabilityChanged,
		severity: schema.Gated,
		when:     "a key field changes nullability, either way",
		why:      "a nullable key field takes one more byte, so new records part from old ones",
		hint:     "restore the nullability, or reset the branch",
	}
	cdcEnabled = rule{
		id:       "CDC_ENABLED",
		severity: schema.Gated,
		when:     "CDC is turned on",
		why:      "records that share a key collapse into one row, and flagged rows vanish",
		hint:     "leave CDC off, or reset the branch",
	}
	cdcDisabled = rule{
		id:       "CDC_DISABLED",
		severity: schema.Gated,
		when:     "CDC is turned off",
		why:      "every old state of a row becomes a row of its own, and deleted rows come back",
		hint:     "keep changeDataCapture, or reset the branch",
	}
	cdcDeletionFieldChanged = rule{
		id:       "CDC_DELETION_FIELD_CHANGED",
		severity: schema.Gated,
		when:     "the deletion name points at another field or column id",
		why:      "old deletes stop counting, so deleted rows come back, and live rows may vanish",
		hint:     "restore the deletion field, or reset the branch",
	}
	cdcOrderingFieldChanged = rule{
		id:       "CDC_ORDERING_FIELD_CHANGED",
		severity: schema.Gated,
		when:     "the ordering name points at another field or column id",
		why:      "another of a key's records may win, so stale or deleted rows come back",
		hint:     "restore the ordering field, or reset the branch",
	}
	cdcOrderingTypeChanged = rule{
		id:       "CDC_ORDERING_TYPE_CHANGED",
		severity: schema.Gated,
		when:     "the ordering field has another type that is not a widening, or another source type",
		why:      "values sort differently, so stale or deleted rows may come back",
		hint:     "restore or only widen the type, or reset the branch",
	}
	cdcNullabilityChanged = rule{
		id:       "CDC_NULLABILITY_CHANGED",
		severity: schema.Gated,
		when:     "the deletion or ordering field changes nullability, either way",
		why:      "a null never deletes and loses to every value, so updates and deletes may be dropped unseen",
		hint:     "restore the nullability, or reset the branch",
	}
	topicChanged = rule{
		id:       "TOPIC_CHANGED",
		severity: schema.Gated,
		when:     "the epoch's [place](topics.md) gets another topic",
		why:      "a row's new records are in another topic than its old ones",
		hint:     "keep the topic, or start a new epoch",
	}
	partitionsChanged = rule{
		id:       "PARTITIONS_CHANGED",
		severity: schema.Gated,
		when:     "the place gets another number of partitions",
		why:      "a key's hash picks another partition, so a row's new records part from its old ones",
		hint:     "keep the number, or start a new epoch",
	}
	partitionerChanged = rule{
		id:       "PARTITIONER_CHANGED",
		severity: schema.Gated,
		when:     "the place gets another partitioner",
		why:      "a key has another hash, so a row's new records part from its old ones",
		hint:     "keep the partitioner, or start a new epoch",
	}
	keyIDChanged = rule{
		id:       "KEY_ID_CHANGED",
		severity: schema.Gated,
		when:     "the place gets another key id",
		why:      "the id is among each key's bytes, so a row's new records part from its old ones",
		hint:     "keep the id, or start a new epoch",
	}

	requiredFieldAdded = rule{
		id:       "REQUIRED_FIELD_ADDED",
		severity: schema.Breaking,
		when:     "backward: a non-nullable field with no default, which the old version lacks",
		why:      "old records have no value for it",
		hint:     "make it nullable, or give it a default in " + inMetadata(fieldmeta.Default),
	}
	madeRequired = rule{
		id:       "MADE_REQUIRED",
		severity: schema.Breaking,
		when:     "backward: nullable to non-nullable",
		why:      "old records may hold null",
		hint:     "keep it nullable; if no record holds null, an admin can waive this",
	}
	requiredFieldRemoved = rule{
		id:       "REQUIRED_FIELD_REMOVED",
		severity: schema.Breaking,
		when:     "forward: the old version's non-nullable field with no default is gone or renamed",
		why:      "old readers need a value for it",
		hint:     "keep the field; old readers can do without it only if their version gives it a default, so in a plain mode register one first; if none of them is left, an admin can waive this",
	}
	madeNullable = rule{
		id:       "MADE_NULLABLE",
		severity: schema.Breaking,
		when:     "forward: non-nullable to nullable",
		why:      "old readers cannot take a null",
		hint:     "keep it required; if no reader of that version is left, an admin can waive this",
	}
	typeChanged = rule{
		id:       "TYPE_CHANGED",
		severity: schema.Breaking,
		when:     "either way: the writer's type is neither the reader's nor widens to it; or a type or nullability changes within a map's key",
		why:      "values written under one type cannot be read under the other",
		hint:     "keep the type, and add a field with a new name for the new one; if the old type was a mistake and none of its records remain, an admin can revert it",
	}
	sourceTypeChanged = rule{
		id:       "SOURCE_TYPE_CHANGED",
		severity: schema.Breaking,
		when:     "either way: a field's [source type](convert.md#source-types) is changed, dropped or added; only a warning in mode `NONE`, or for an enum that keeps all its symbols",
		why:      "the source writes its values in another way, such as in another unit",
		hint:     "keep the source's type, and add a field with a new name for the new one; if no reader can be misled, an admin can waive this",
	}
	keyRespelled = rule{
		id:       "KEY_RESPELLED",
		severity: schema.Breaking,
		when:     "in every mode: a key field has another [spelling](postgres.md#what-a-file-gets), as when its default is dropped or its enum gains a label; only a warning if the epoch has a [key id](topics.md) and the converter stays",
		why:      "the key's schema gets a new id, which is among its bytes, so new records part from old ones",
		hint:     "restore the column or the setting; unless the converter changes, this passes once the connector registers through the proxy, which records the key's id and keeps it",
	}
	recordFormatChanged = rule{
		id:       "RECORD_FORMAT_CHANGED",
		severity: schema.Breaking,
		when:     "in every mode: a connector starts or stops flattening its records, or has another converter for their values",
		why:      "no consumer can read both the old records and the new ones",
		hint:     "restore the setting, or fill a new topic",
	}
	fieldRemoved = rule{
		id:       "FIELD_REMOVED",
		severity: schema.Breaking,
		when:     "a field of the head is gone or, forward, renamed; only a warning in mode `NONE` or with `allow_removal`",
		why:      "consumers that use it stop getting its values",
		hint:     "keep the field, or allow the removal (allow_removal, --allow-removal)",
	}
	formerNameDropped = rule{
		id:       "FORMER_NAME_DROPPED",
		severity: schema.Breaking,
		when:     "backward, transitive or not: a field no longer lists a former name that a version of the epoch uses",
		why:      "the values in that version's records are lost",
		hint:     "keep the name in " + inMetadata(fieldmeta.RenamedFrom),
	}
	fieldNameReused = rule{
		id:       "FIELD_NAME_REUSED",
		severity: schema.Breaking,
		when:     "a new field has the name of one that the epoch has dropped, which is only a warning unless the mode is transitive; or a field has another [column id](convert.md#column-ids), which is only a warning in mode `NONE`",
		why:      "the old column's values are read as the new one's",
		hint:     "choose another name; if it is the same column, an admin can waive this",
	}
	versionRetracted = rule{
		id:       VersionRetracted,
		severity: schema.Breaking,
		when:     "in every mode: a revert in this epoch has retracted the last version that had this schema; or the last revert undid one that differs only in docs, tags or the order of fields",
		why:      "this would undo the revert",
		hint:     "update your copy to the head; if the schema is wanted after all, an admin can waive this",
	}
	consumerBroken = rule{
		id:       "CONSUMER_BROKEN",
		severity: schema.Breaking,
		when:     "in every mode: a declared consumer would lose a field that it reads now, or could not read one, or would misread one; or its branch or stream would be deleted",
		why:      "a running program fails, or stops getting values",
		hint:     "ask them first to declare a schema that can read the change, or to stop reading the field",
	}

	defaultInvalid = rule{
		id:       "DEFAULT_INVALID",
		severity: schema.Invalid,
		when:     "a default is not a record value of its field's type, or is not on a required field",
		why:      "a reader could not fill it in",
	}
	renameInvalid = rule{
		id:       "RENAME_INVALID",
		severity: schema.Invalid,
		when:     "former names are not a list of names; a sibling has or lists one of them; one version of the epoch has two of a field's names; or a former name comes back as another field",
		why:      "one field's values would be read as another's",
	}

	fieldRenamed = rule{
		id:       "FIELD_RENAMED",
		severity: schema.Warning,
		when:     "a field of the head has another name, and lists the old one",
		why:      "consumers that ask for the old name stop getting its values",
		hint:     "move them to the new name first; Foundry's own readers do not follow renames",
	}
	defaultChanged = rule{
		id:       "DEFAULT_CHANGED",
		severity: schema.Warning,
		when:     "a default is changed or dropped",
		why:      "records that lack the field no longer read as they did",
		hint:     "keep the default, unless it was wrong",
	}
	metadataRemoved = rule{
		id:       "METADATA_REMOVED",
		severity: schema.Warning,
		when:     "a field's metadata loses a key",
		why:      "whatever relies on a tag, such as a mask on personal data, stops seeing it",
		hint:     "if the file was generated again, copy the keys into it",
	}
	metadataValueChanged = rule{
		id:       "METADATA_CHANGED",
		severity: schema.Warning,
		when:     "a key of a field's metadata has another value, unless it is `doc` or `comment`",
		why:      "whatever relies on a tag, such as a mask on personal data, acts on the new value",
		hint:     "make sure that this was meant",
	}
	leftOutOfMerge = rule{
		id:       "LEFT_OUT_OF_MERGE",
		severity: schema.Warning,
		when:     "the schema that resolves a merge lacks a field that the source has added",
		why:      "it counts as merged, so no later merge brings it",
		hint:     "if that was not meant, add the field to the target",
	}

	mergeConflict = rule{
		id:       "MERGE_CONFLICT",
		severity: schema.Conflict,
		hint:     "write the schema that you want, and give it to the merge (schema, --resolve FILE)",
	}
)

func gatedRules() []rule {
	return []rule{
		keyFieldsChanged, keyOrderChanged, keyTypeChanged, keyNullabilityChanged, cdcEnabled, cdcDisabled,
		cdcDeletionFieldChanged, cdcOrderingFieldChanged, cdcOrderingTypeChanged, cdcNullabilityChanged,
	}
}

func placeRules() []rule {
	return []rule{topicChanged, partitionsChanged, partitionerChanged, keyIDChanged}
}

func breakingRules() []rule {
	return []rule{
		requiredFieldAdded, madeRequired, requiredFieldRemoved, madeNullable, typeChanged, sourceTypeChanged, keyRespelled,
		recordFormatChanged, fieldRemoved, formerNameDropped, fieldNameReused, versionRetracted, consumerBroken,
	}
}

// NeedsAdmin reports whether only an admin can let a rule's findings through.
func NeedsAdmin(id string) bool {
	return id != fieldRemoved.id && slices.Contains(ruleIDs(slices.Concat(gatedRules(), placeRules(), breakingRules())), id)
}

// GatedRules returns the ids of the rules that a change of schema can acknowledge.
func GatedRules() []string { return ruleIDs(gatedRules()) }

// PlaceRules returns the ids of the rules that a change of place can acknowledge.
func PlaceRules() []string { return ruleIDs(placeRules()) }

func ruleIDs(rules []rule) []string {
	var ids []string
	for _, r := range rules {
		ids = append(ids, r.id)
	}
	return ids
}

// The ids of the rules that other packages name.
const (
	KeyFieldsChanged      = "KEY_FIELDS_CHANGED"
	KeyTypeChanged        = "KEY_TYPE_CHANGED"
	KeyNullabilityChanged = "KEY_NULLABILITY_CHANGED"
	VersionRetracted      = "VERSION_RETRACTED"
)

// Retracted returns the finding for a candidate that is the schema of a retracted version.
func Retracted(version, head int32) schema.Finding {
	return versionRetracted.at(place{path: wholeSchema}, head, fmt.Sprintf("this is the schema of version %d, which was retracted", version))
}

// RemovalRule returns the id of the rule that [Policy.AllowRemoval] turns into a warning.
func RemovalRule() string { return fieldRemoved.id }

// found returns the finding for a change that breaks r against a version. Its message starts with what.
func (r rule) found(c Change, against int32, what string) schema.Finding {
	return r.at(place{c.Path, c.pointer}, against, what)
}

func (r rule) at(p place, against int32, what string) schema.Finding {
	return schema.Finding{
		Rule: r.id, Severity: r.severity, Path: p.path, Pointer: p.pointer,
		Message: what + ": " + r.why, Hint: r.hint, AgainstVersion: against,
	}
}

func inMetadata(member string) string { return `customMetadata["` + member + `"]` }

func arrow(before, after string) string { return before + " → " + after }
