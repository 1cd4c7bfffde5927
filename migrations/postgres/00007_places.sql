-- +goose Up

LOCK TABLE counters IN EXCLUSIVE MODE;

-- place is a JSON object, or empty text if there is none. topic repeats the branch's, for the index.
-- It is empty for a default branch that has only its stream's name.
ALTER TABLE branches
    ADD COLUMN place text NOT NULL DEFAULT '',
    ADD COLUMN topic text COLLATE "C" NOT NULL DEFAULT '';
CREATE INDEX branches_by_topic ON branches (topic) WHERE topic <> '';

ALTER TABLE events
    ADD COLUMN place text NOT NULL DEFAULT '';

-- A server below level 3 knows no places, and would create or undelete a stream whose name is another
-- branch's topic. The fence of 00002 cannot stop that, since the stream's own level is low.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_taken_topic() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (
        SELECT 1 FROM branches b JOIN streams s ON s.name = b.stream
        WHERE b.topic = NEW.name AND b.topic <> '' AND b.delete_time IS NULL AND s.delete_time IS NULL
    ) THEN
        RAISE EXCEPTION 'stream_needs_a_newer_release: its name is the topic of another branch'
            USING ERRCODE = 'check_violation';
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER topic_fence AFTER INSERT OR UPDATE ON streams FOR EACH ROW
    WHEN (NEW.delete_time IS NULL AND (NEW.writer_level < 3 OR NEW.writer_revision <> NEW.revision))
    EXECUTE FUNCTION refuse_taken_topic();
