-- +goose Up

-- Times are microseconds since 1970, in UTC.

-- One row, which every write locks. So revisions are dense and in commit order,
-- as a sequence's are not, and a write that fails uses no number.
CREATE TABLE counters (
    only_row       integer PRIMARY KEY CHECK (only_row = 1),
    revision       bigint  NOT NULL,
    event_id       bigint  NOT NULL,
    last_schema_id integer NOT NULL
);
INSERT INTO counters VALUES (1, 0, 0, 0);

-- The canonical form is kept as bytes, since jsonb would rewrite it.
CREATE TABLE schemas (
    id          integer PRIMARY KEY CHECK (id > 0),
    fingerprint bytea   NOT NULL UNIQUE,
    canonical   bytea   NOT NULL
);

-- revision and event_id name the stream's last event, and guard every write to it.
CREATE TABLE streams (
    name           text COLLATE "C" PRIMARY KEY,
    description    text   NOT NULL,
    labels         text   NOT NULL,
    default_branch text   NOT NULL,
    create_time    bigint NOT NULL,
    update_time    bigint NOT NULL,
    delete_time    bigint,
    revision       bigint NOT NULL,
    event_id       bigint NOT NULL
);

CREATE TABLE branches (
    stream               text COLLATE "C" NOT NULL REFERENCES streams,
    name                 text COLLATE "C" NOT NULL,
    mode                 text    NOT NULL,
    parent               text    NOT NULL,
    parent_version       integer NOT NULL,
    base_parent_version  integer NOT NULL,
    base_child_version   integer NOT NULL,
    base_is_child        boolean NOT NULL,
    first_version        integer NOT NULL,
    epoch_start          integer NOT NULL,
    head                 integer NOT NULL,
    create_time          bigint  NOT NULL,
    delete_time          bigint,
    revision             bigint  NOT NULL,
    PRIMARY KEY (stream, name)
);

-- event_id is random. It tells an event from another that took its revision
-- after a restore or a failover.
CREATE TABLE events (
    revision       bigint  PRIMARY KEY,
    event_id       bigint  NOT NULL,
    kind           text    NOT NULL,
    stream         text COLLATE "C" NOT NULL,
    branch         text COLLATE "C" NOT NULL,
    version_number integer NOT NULL,
    author         text    NOT NULL,
    message        text    NOT NULL,
    reason         text    NOT NULL,
    acknowledged   text    NOT NULL,
    source_branch  text    NOT NULL,
    source_version integer NOT NULL,
    create_time    bigint  NOT NULL
);
CREATE INDEX events_by_stream ON events (stream, revision);

-- Who made a version, when and why stands in its event.
CREATE TABLE versions (
    stream        text COLLATE "C" NOT NULL,
    branch        text COLLATE "C" NOT NULL,
    number        integer NOT NULL CHECK (number > 0),
    epoch         integer NOT NULL CHECK (epoch > 0),
    starts_epoch  boolean NOT NULL,
    schema_id     integer NOT NULL REFERENCES schemas,
    key_schema_id integer NOT NULL,
    revision      bigint  NOT NULL REFERENCES events,
    PRIMARY KEY (stream, branch, number),
    FOREIGN KEY (stream, branch) REFERENCES branches
);
CREATE INDEX versions_by_schema ON versions (schema_id, stream, branch, number);
CREATE INDEX versions_by_key_schema ON versions (key_schema_id) WHERE starts_epoch;
