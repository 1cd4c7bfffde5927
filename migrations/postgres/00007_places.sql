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
