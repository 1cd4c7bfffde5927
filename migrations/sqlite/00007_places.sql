-- +goose Up

-- The columns are explained in the Postgres file of the same number.

ALTER TABLE branches ADD COLUMN place text NOT NULL DEFAULT '';
ALTER TABLE branches ADD COLUMN topic text NOT NULL DEFAULT '';
CREATE INDEX branches_by_topic ON branches (topic) WHERE topic <> '';

ALTER TABLE events ADD COLUMN place text NOT NULL DEFAULT '';
