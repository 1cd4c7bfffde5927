-- +goose Up

-- The fence for rolling upgrades. A stream's level says what a server must know to write to it: 0
-- is what the first release knows, and it rises when the stream first uses something newer. A
-- writer states its own level, and the revision that it is writing. The first release states
-- neither, so its writes leave writer_revision behind.
ALTER TABLE streams
    ADD COLUMN level           integer NOT NULL DEFAULT 0,
    ADD COLUMN writer_level    integer NOT NULL DEFAULT 0,
    ADD COLUMN writer_revision bigint  NOT NULL DEFAULT 0,
    ADD CONSTRAINT stream_needs_a_newer_release
        CHECK (level = 0 OR writer_level >= level AND writer_revision = revision);
