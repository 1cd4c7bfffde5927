SELECT name, description, labels, default_branch, create_time, update_time, delete_time, revision, event_id FROM streams;
SELECT e.revision, e.event_id, e.kind, e.stream, e.branch, e.version_number,
  e.author, e.message, e.reason, e.acknowledged, e.source_branch, e.source_version, e.create_time,
  COALESCE(v.epoch, 0), COALESCE(v.starts_epoch, FALSE), COALESCE(v.schema_id, 0), COALESCE(v.key_schema_id, 0), s.fingerprint, b.mode, b.parent, b.parent_version, b.base_parent_version, b.base_child_version, b.base_is_child,
  b.first_version, b.epoch_start, b.create_time, b.delete_time
  FROM branches b
  JOIN versions v ON v.stream = b.stream AND v.branch = b.name AND v.number = b.head
  JOIN events e ON e.revision = v.revision
  JOIN schemas s ON s.id = v.schema_id;
SELECT e.revision, e.event_id, e.kind, e.stream, e.branch, e.version_number,
  e.author, e.message, e.reason, e.acknowledged, e.source_branch, e.source_version, e.create_time,
  COALESCE(v.epoch, 0), COALESCE(v.starts_epoch, FALSE), COALESCE(v.schema_id, 0), COALESCE(v.key_schema_id, 0), s.fingerprint FROM events e
  LEFT JOIN versions v ON v.stream = e.stream AND v.branch = e.branch AND v.number = e.version_number
  LEFT JOIN schemas s ON s.id = v.schema_id;
