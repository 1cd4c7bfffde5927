-- +goose Up

LOCK TABLE counters IN EXCLUSIVE MODE;

ALTER TABLE branches
    ADD COLUMN required_approvals integer NOT NULL DEFAULT 1;

-- consumers and approvers are JSON lists, or empty text for an empty list.
ALTER TABLE events
    ADD COLUMN consumers text   NOT NULL DEFAULT '',
    ADD COLUMN proposal  bigint NOT NULL DEFAULT 0,
    ADD COLUMN proposer  text   NOT NULL DEFAULT '',
    ADD COLUMN approvers text   NOT NULL DEFAULT '';

-- The schemas of consumers and proposals. No record may carry one, so they have no ids.
CREATE TABLE unnumbered_schemas (
    fingerprint bytea PRIMARY KEY,
    canonical   bytea NOT NULL
);

-- Consumers and proposals are only ever read whole. value is JSON, as a backup has it.
CREATE TABLE consumers (
    stream   text COLLATE "C" NOT NULL REFERENCES streams,
    branch   text COLLATE "C" NOT NULL,
    name     text COLLATE "C" NOT NULL,
    value    text   NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (stream, branch, name)
);

-- id is the revision of the event that opened the proposal.
CREATE TABLE proposals (
    id       bigint PRIMARY KEY,
    stream   text COLLATE "C" NOT NULL REFERENCES streams,
    value    text   NOT NULL,
    revision bigint NOT NULL
);
CREATE INDEX proposals_by_stream ON proposals (stream, revision);
