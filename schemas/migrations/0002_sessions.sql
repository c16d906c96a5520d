-- A private run is seen only by its user and the tenant's admins. A conversation is one of a session's.
ALTER TABLE runs
    ADD COLUMN IF NOT EXISTS private Bool,
    ADD COLUMN IF NOT EXISTS project LowCardinality(String),
    ADD COLUMN IF NOT EXISTS conversation String;
