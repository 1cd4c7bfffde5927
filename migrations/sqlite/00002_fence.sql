-- +goose Up

-- The columns are explained in the Postgres file of the same number.

ALTER TABLE streams ADD COLUMN level           integer NOT NULL DEFAULT 0;
ALTER TABLE streams ADD COLUMN writer_level    integer NOT NULL DEFAULT 0;
ALTER TABLE streams ADD COLUMN writer_revision bigint  NOT NULL DEFAULT 0
    CONSTRAINT stream_needs_a_newer_release
        CHECK (level = 0 OR writer_level >= level AND writer_revision = revision);
