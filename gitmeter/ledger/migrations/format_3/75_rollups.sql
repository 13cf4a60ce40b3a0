-- A cache: sums of older segments, by chunk of 8192 segment ids and by all but session and time.
-- A chunk has either all of its rollups or none.
CREATE TABLE segment_rollups (
    chunk_id INTEGER NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    worktree_id TEXT,
    client TEXT NOT NULL,
    lead_session_id TEXT,
    branch TEXT,
    model TEXT,
    agent TEXT NOT NULL,
    agent_type TEXT,
    rate_id INTEGER,
    first_ms INTEGER NOT NULL,
    last_ms INTEGER NOT NULL,
    record_count INTEGER NOT NULL,
    incomplete_count INTEGER NOT NULL,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER,
    cache_write_1h INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    tool_error_count INTEGER NOT NULL,
    tool_use_counts BLOB NOT NULL,  -- a JSON object, by tool name
    segment_ids TEXT NOT NULL,  -- a JSON array, like session_ids
    session_ids TEXT NOT NULL
);
CREATE INDEX segment_rollups_by_chunk ON segment_rollups (chunk_id);
-- Inserting a segment has no trigger, which would take five times as long as the insertion.
CREATE TRIGGER invalidate_rollups_on_update AFTER UPDATE ON segments BEGIN
    DELETE FROM segment_rollups WHERE chunk_id IN (OLD.segment_id / 8192, NEW.segment_id / 8192);
END;
CREATE TRIGGER invalidate_rollups_on_delete AFTER DELETE ON segments BEGIN
    DELETE FROM segment_rollups WHERE chunk_id = OLD.segment_id / 8192;
END;
