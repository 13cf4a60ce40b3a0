-- Picodollars per token, and per search.
CREATE TABLE rates (
    rate_id INTEGER PRIMARY KEY,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, cache_write_1h INTEGER,
    search INTEGER,
    is_custom INTEGER NOT NULL
);
-- The calls of one UTC day that share a context and a rate, with their sums. A cost is not stored:
-- it is a sum times a rate, which can exceed SQLite's 64-bit integers.
CREATE TABLE segments (
    segment_id INTEGER PRIMARY KEY,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    worktree_id TEXT,
    client TEXT NOT NULL,
    session_id TEXT NOT NULL,
    lead_session_id TEXT,
    branch TEXT,
    model TEXT,
    requested_model TEXT,
    agent TEXT NOT NULL,
    agent_type TEXT,
    agent_id TEXT,
    speed TEXT,
    inference_region TEXT,
    is_provisional INTEGER NOT NULL,
    rate_id INTEGER,  -- NULL if unpriced
    first_ms INTEGER NOT NULL,
    last_ms INTEGER NOT NULL,
    record_count INTEGER NOT NULL,
    incomplete_count INTEGER NOT NULL,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER,
    cache_write_1h INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    tool_error_count INTEGER NOT NULL,
    tool_use_counts BLOB NOT NULL  -- a JSON object, by tool name
);
CREATE INDEX segments_by_time ON segments (first_ms);
CREATE INDEX segments_by_session ON segments (session_id, first_ms);
CREATE INDEX segments_by_branch ON segments (clone_id, branch, last_ms);
CREATE INDEX segments_by_lead ON segments (lead_session_id) WHERE lead_session_id IS NOT NULL;
CREATE INDEX unpriced_segments ON segments (clone_id) WHERE rate_id IS NULL;
CREATE TABLE segment_calls (
    segment_id INTEGER PRIMARY KEY REFERENCES segments ON DELETE CASCADE,
    encoded_calls BLOB NOT NULL  -- a MessagePack map of columns
);
-- Parallel little-endian arrays of 64-bit call keys and 32-bit segment ids.
CREATE TABLE call_index (
    page_id INTEGER PRIMARY KEY, call_keys BLOB NOT NULL, segment_ids BLOB NOT NULL
);
CREATE TABLE cumulative_usages (
    session_id TEXT NOT NULL,
    start_ms INTEGER NOT NULL,
    counts_by_model BLOB NOT NULL,  -- a JSON object with sorted keys
    end_ms INTEGER NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    UNIQUE (session_id, start_ms, counts_by_model)
);
CREATE TABLE unreconciled_sessions (session_id TEXT PRIMARY KEY);

-- This covers unmeasured sources too, so it holds only digests. Checkpoints of earlier formats are
-- not migrated: each source is read once more, which adds the sub-agent ids to its calls.
CREATE TABLE checkpoints (
    path_digest INTEGER NOT NULL UNIQUE,
    source_fingerprint INTEGER,  -- NULL unless the source was read to its end
    parser_version INTEGER NOT NULL,
    consumed_bytes INTEGER NOT NULL,
    malformed_line_count INTEGER NOT NULL,
    clone_id TEXT,  -- '' if no measured clone owns the source, and NULL if that is not yet known
    state BLOB NOT NULL
);
CREATE INDEX checkpoints_by_fingerprint ON checkpoints (source_fingerprint);
CREATE INDEX malformed_checkpoints ON checkpoints (clone_id, malformed_line_count)
    WHERE malformed_line_count;

CREATE TRIGGER delete_clone_remnants AFTER DELETE ON clones BEGIN
    UPDATE checkpoints SET clone_id = '', malformed_line_count = 0 WHERE clone_id = OLD.clone_id;
    DELETE FROM unreconciled_sessions WHERE session_id NOT IN (SELECT session_id FROM segments);
    DELETE FROM rates WHERE rate_id NOT IN (SELECT rate_id FROM segments WHERE rate_id IS NOT NULL);
END;

INSERT INTO call_index SELECT id, keys, runs FROM old_keys;
INSERT INTO unreconciled_sessions SELECT session FROM old_unsettled;
