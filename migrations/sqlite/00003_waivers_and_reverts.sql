-- +goose Up

-- The columns are explained in the Postgres file of the same number.

ALTER TABLE branches ADD COLUMN waivers   text NOT NULL DEFAULT '';
ALTER TABLE branches ADD COLUMN retracted text NOT NULL DEFAULT '';
ALTER TABLE events   ADD COLUMN waived    text NOT NULL DEFAULT '';
