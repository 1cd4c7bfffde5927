-- +goose Up

-- The table is explained in the Postgres file of the same number.
CREATE TABLE webhooks (
    name        text    NOT NULL PRIMARY KEY,
    revision    integer NOT NULL,
    event_id    integer NOT NULL,
    holder      text    NOT NULL DEFAULT '',
    lease_start integer NOT NULL DEFAULT 0,
    lease_end   integer NOT NULL DEFAULT 0
);
