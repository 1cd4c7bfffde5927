-- +goose Up

-- The columns are explained in the Postgres file of the same number.

ALTER TABLE branches ADD COLUMN required_approvals integer NOT NULL DEFAULT 1;

ALTER TABLE events ADD COLUMN consumers text   NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN proposal  bigint NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN proposer  text   NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN approvers text   NOT NULL DEFAULT '';

CREATE TABLE unnumbered_schemas (
    fingerprint blob PRIMARY KEY,
    canonical   blob NOT NULL
);

CREATE TABLE consumers (
    stream   text   NOT NULL REFERENCES streams,
    branch   text   NOT NULL,
    name     text   NOT NULL,
    value    text   NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (stream, branch, name)
);

CREATE TABLE proposals (
    id       integer PRIMARY KEY,
    stream   text   NOT NULL REFERENCES streams,
    value    text   NOT NULL,
    revision bigint NOT NULL
);
CREATE INDEX proposals_by_stream ON proposals (stream, revision);
