-- Calls whose stream failed, and which their session's cumulative usage therefore omits.
CREATE TABLE interrupted_calls (
    session_id TEXT NOT NULL,
    call_key INTEGER NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    PRIMARY KEY (session_id, call_key)
) WITHOUT ROWID;
