-- +goose Up

-- How far each webhook has got in the event log. From lease_start until lease_end, only the holder may
-- post to it or move it. Both are in microseconds since 1970. A backup leaves the table out.
CREATE TABLE webhooks (
    name        text COLLATE "C" PRIMARY KEY,
    revision    bigint NOT NULL,
    event_id    bigint NOT NULL,
    holder      text   NOT NULL DEFAULT '',
    lease_start bigint NOT NULL DEFAULT 0,
    lease_end   bigint NOT NULL DEFAULT 0
);
