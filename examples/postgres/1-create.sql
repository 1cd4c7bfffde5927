CREATE TABLE orders (
    id   integer PRIMARY KEY,
    item text NOT NULL
);

-- A scratch database need not have wal_level=logical, though Postgres warns of that.
SET client_min_messages = error;
CREATE PUBLICATION shop FOR ALL TABLES WITH (publish_via_partition_root);
