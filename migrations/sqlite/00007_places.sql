-- +goose Up

-- The columns and the triggers are explained in the Postgres file of the same number.

ALTER TABLE branches ADD COLUMN place text NOT NULL DEFAULT '';
ALTER TABLE branches ADD COLUMN topic text NOT NULL DEFAULT '';
CREATE INDEX branches_by_topic ON branches (topic) WHERE topic <> '';

ALTER TABLE events ADD COLUMN place text NOT NULL DEFAULT '';

-- +goose StatementBegin
CREATE TRIGGER topic_fence_on_insert AFTER INSERT ON streams
WHEN NEW.delete_time IS NULL AND (NEW.writer_level < 3 OR NEW.writer_revision <> NEW.revision)
BEGIN
    SELECT RAISE(ABORT, 'stream_needs_a_newer_release: its name is the topic of another branch')
    FROM branches b JOIN streams s ON s.name = b.stream
    WHERE b.topic = NEW.name AND b.topic <> '' AND b.delete_time IS NULL AND s.delete_time IS NULL;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER topic_fence_on_update AFTER UPDATE ON streams
WHEN NEW.delete_time IS NULL AND (NEW.writer_level < 3 OR NEW.writer_revision <> NEW.revision)
BEGIN
    SELECT RAISE(ABORT, 'stream_needs_a_newer_release: its name is the topic of another branch')
    FROM branches b JOIN streams s ON s.name = b.stream
    WHERE b.topic = NEW.name AND b.topic <> '' AND b.delete_time IS NULL AND s.delete_time IS NULL;
END;
-- +goose StatementEnd
