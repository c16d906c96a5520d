-- Every table may be sent a row twice. Merges drop doubles in time, and reads drop them meanwhile.
-- Parts are synced when they are written, so those that a merge replaced need not be kept for long.

-- One row for each event. Small granules keep a read by cursor short in a run of any size.
CREATE TABLE IF NOT EXISTS events (
    tenant LowCardinality(String),
    run    LowCardinality(String),
    seq    UInt64 CODEC(DoubleDelta, ZSTD(1)),
    at     DateTime64(6, 'UTC') CODEC(Delta, ZSTD(3)),
    type   LowCardinality(String) CODEC(ZSTD(1)),
    stream LowCardinality(String) CODEC(ZSTD(1)),
    -- The event's text, or its bytes where binary is set.
    data   String CODEC(ZSTD(3)),
    binary Bool CODEC(ZSTD(1)),
    -- The event's other fields as a JSON object, or nothing.
    rest   String CODEC(ZSTD(3)),
    kib    UInt32 MATERIALIZED intDiv(length(data) + length(rest), 1024) CODEC(ZSTD(1)),
    INDEX runs run TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX times at TYPE minmax GRANULARITY 1,
    INDEX types type TYPE set(0) GRANULARITY 1
) ENGINE = ReplacingMergeTree
PARTITION BY toDate(at)
ORDER BY (tenant, run, seq)
SETTINGS index_granularity_bytes = 1048576, min_compress_block_size = 262144, merge_max_block_size_bytes = 2097152,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10;

-- One row for each run: the one with the highest seq. Totals are absolute.
CREATE TABLE IF NOT EXISTS runs (
    tenant        LowCardinality(String),
    dispatched_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    id            String,
    seq           UInt64,
    updated_at    DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    status        LowCardinality(String),
    kind          LowCardinality(String),
    agent         LowCardinality(String),
    user          LowCardinality(String),
    model         LowCardinality(String),
    format        LowCardinality(String),
    session       String,
    mission       String,
    parent        String,
    -- Each is KEY=VALUE.
    labels        Array(String),
    -- The name, agent and id in lower case, a line for each.
    words         String CODEC(ZSTD(1)),
    -- Input, cache read, cache write and output.
    tokens        Array(Int64),
    cost_usd      Nullable(Float64),
    -- The whole run, as the API's JSON.
    summary       String CODEC(ZSTD(3)),
    INDEX ids left(id, 8) TYPE bloom_filter(0.001) GRANULARITY 1
) ENGINE = ReplacingMergeTree(seq)
PARTITION BY toYYYYMM(dispatched_at)
ORDER BY (tenant, dispatched_at, id)
SETTINGS index_granularity = 1024,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10;

-- Screens from which a replay can start.
CREATE TABLE IF NOT EXISTS keyframes (
    tenant LowCardinality(String),
    run    LowCardinality(String),
    seq    UInt64 CODEC(Delta, ZSTD(1)),
    at     DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    cols   UInt32 CODEC(ZSTD(1)),
    rows   UInt32 CODEC(ZSTD(1)),
    data   String CODEC(ZSTD(3)),
    INDEX runs run TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX times at TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree
PARTITION BY toDate(at)
ORDER BY (tenant, run, seq)
SETTINGS index_granularity = 64,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10;

-- Runs that were deleted or have expired. Until a run is settled, rows of it may remain in other tables.
CREATE TABLE IF NOT EXISTS removals (
    tenant  LowCardinality(String),
    run     String,
    at      DateTime('UTC'),
    expired Bool,
    settled UInt8,
    INDEX unsettled settled TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(settled)
ORDER BY (tenant, run)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10;

-- One row for each event that changed the displayed text. It can be made again from events.
CREATE TABLE IF NOT EXISTS search_text (
    tenant    LowCardinality(String),
    at        DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    run       LowCardinality(String) CODEC(ZSTD(1)),
    seq       UInt64 CODEC(Delta, ZSTD(1)),
    -- The lines that the event wrote or changed, in lower case, with each stretch of blanks as one space.
    folded    String CODEC(ZSTD(3)),
    -- What folding changed, so that it can be undone.
    unfold    String CODEC(ZSTD(3)),
    -- The same lines as they stood before the event, folded. Empty lines at the end are left out.
    previous  String CODEC(ZSTD(3)),
    -- Where the first line only grew, and where the last is unfinished: the seq at which that line began.
    continues UInt64 CODEC(ZSTD(1)),
    leaves    UInt64 CODEC(ZSTD(1)),
    INDEX grams folded TYPE ngrambf_v1(4, 32768, 2, 0) GRANULARITY 1
) ENGINE = ReplacingMergeTree
PARTITION BY toDate(at)
ORDER BY (tenant, at, run, seq)
SETTINGS index_granularity_bytes = 1048576, min_compress_block_size = 262144, merge_max_block_size_bytes = 2097152,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10;

-- How far each run's text has been read, and the reader's state there.
CREATE TABLE IF NOT EXISTS search_progress (
    tenant LowCardinality(String),
    run    String,
    seq    UInt64,
    state  String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(seq)
ORDER BY (tenant, run)
SETTINGS index_granularity = 1024,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 10;
