-- +goose Up

-- Writers lock the counters first and other tables later, so this order cannot deadlock with them.
LOCK TABLE counters IN EXCLUSIVE MODE;

-- Each of these is a JSON list, or empty text for an empty list.
ALTER TABLE branches
    ADD COLUMN waivers   text NOT NULL DEFAULT '',
    ADD COLUMN retracted text NOT NULL DEFAULT '';
ALTER TABLE events
    ADD COLUMN waived text NOT NULL DEFAULT '';
