package compat

import "github.com/streamschema/registry/schema"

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
		id:       "KEY_FIELDS_CHANGED",
		severity: schema.Gated,
		when:     "a field is added to or removed from the key, even its first or last",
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
		id:       "KEY_TYPE_CHANGED",
		severity: schema.Gated,
		when:     "a key field has another type as written, even a wider one",
		why:      "a key's bytes pick its partition, so new records may part from old ones",
		hint:     "restore the type, or reset the branch",
	}
	keyNullabilityChanged = rule{
		id:       "KEY_NULLABILITY_CHANGED",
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
		when:     "the deletion name points at another field",
		why:      "old deletes stop counting, so deleted rows come back, and live rows may vanish",
		hint:     "restore the deletion field, or reset the branch",
	}
	cdcOrderingFieldChanged = rule{
		id:       "CDC_ORDERING_FIELD_CHANGED",
		severity: schema.Gated,
		when:     "the ordering name points at another field",
		why:      "another of a key's records may win, so stale or deleted rows come back",
		hint:     "restore the ordering field, or reset the branch",
	}
	cdcOrderingTypeChanged = rule{
		id:       "CDC_ORDERING_TYPE_CHANGED",
		severity: schema.Gated,
		when:     "the ordering field has another type that is not a widening",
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

	requiredFieldAdded = rule{
		id:       "REQUIRED_FIELD_ADDED",
		severity: schema.Breaking,
		when:     "backward: a non-nullable field that the old version lacks",
		why:      "old records have no value for it",
		hint:     "make it nullable",
	}
	madeRequired = rule{
		id:       "MADE_REQUIRED",
		severity: schema.Breaking,
		when:     "backward: nullable to non-nullable",
		why:      "old records may hold null",
		hint:     "keep it nullable",
	}
	requiredFieldRemoved = rule{
		id:       "REQUIRED_FIELD_REMOVED",
		severity: schema.Breaking,
		when:     "forward: the old version's non-nullable field is gone",
		why:      "old readers need a value for it",
		hint:     "keep the field",
	}
	madeNullable = rule{
		id:       "MADE_NULLABLE",
		severity: schema.Breaking,
		when:     "forward: non-nullable to nullable",
		why:      "old readers cannot take a null",
		hint:     "keep it required",
	}
	typeChanged = rule{
		id:       "TYPE_CHANGED",
		severity: schema.Breaking,
		when:     "either way: the writer's type is neither the reader's nor widens to it; or a type or nullability changes within a map's key",
		why:      "values written under one type cannot be read under the other",
		hint:     "keep the type, and add a field with a new name for the new one",
	}
	fieldRemoved = rule{
		id:       "FIELD_REMOVED",
		severity: schema.Breaking,
		when:     "a field of the head is gone; only a warning in mode `NONE` or with `allow_removal`",
		why:      "consumers that use it stop getting its values",
		hint:     "keep the field, or allow the removal (allow_removal, --allow-removal)",
	}

	mergeConflict = rule{
		id:       "MERGE_CONFLICT",
		severity: schema.Conflict,
		hint:     "register the same on both branches, and merge again",
	}
)

func gatedRules() []rule {
	return []rule{
		keyFieldsChanged, keyOrderChanged, keyTypeChanged, keyNullabilityChanged, cdcEnabled, cdcDisabled,
		cdcDeletionFieldChanged, cdcOrderingFieldChanged, cdcOrderingTypeChanged, cdcNullabilityChanged,
	}
}

// GatedRules returns the ids of the rules that can be acknowledged.
func GatedRules() []string {
	var ids []string
	for _, r := range gatedRules() {
		ids = append(ids, r.id)
	}
	return ids
}

// found returns the finding for a change that breaks r against a version. Its message starts with what.
func (r rule) found(c Change, against int32, what string) schema.Finding {
	return schema.Finding{
		Rule: r.id, Severity: r.severity, Path: c.Path, Pointer: c.pointer,
		Message: what + ": " + r.why, Hint: r.hint, AgainstVersion: against,
	}
}

func arrow(before, after string) string { return before + " → " + after }
