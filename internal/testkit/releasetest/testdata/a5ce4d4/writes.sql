INSERT INTO streams (name, description, labels, default_branch, create_time, update_time, delete_time, revision, event_id)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
  ON CONFLICT (name) DO UPDATE SET
  description = excluded.description, labels = excluded.labels, update_time = excluded.update_time,
  delete_time = excluded.delete_time, revision = excluded.revision, event_id = excluded.event_id;
INSERT INTO branches (stream, name, mode, parent, parent_version, base_parent_version, base_child_version, base_is_child,
  first_version, epoch_start, head, create_time, delete_time, revision)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
  ON CONFLICT (stream, name) DO UPDATE SET
  mode = excluded.mode, parent = excluded.parent, parent_version = excluded.parent_version,
  base_parent_version = excluded.base_parent_version, base_child_version = excluded.base_child_version,
  base_is_child = excluded.base_is_child, first_version = excluded.first_version, epoch_start = excluded.epoch_start, head = excluded.head,
  create_time = excluded.create_time, delete_time = excluded.delete_time, revision = excluded.revision;
INSERT INTO events (revision, event_id, kind, stream, branch, version_number,
  author, message, reason, acknowledged, source_branch, source_version, create_time)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13);
INSERT INTO versions (stream, branch, number, epoch, starts_epoch, schema_id, key_schema_id, revision)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8);
UPDATE counters SET revision = $1, event_id = $2, last_schema_id = $3;
