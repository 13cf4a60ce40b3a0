-- A directory of a measured clone in which a hook or command of a session ran.
CREATE TABLE session_directories (
    session_id TEXT NOT NULL,
    directory_checksum INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    PRIMARY KEY (session_id, directory_checksum, time_ms)
) WITHOUT ROWID;

-- The other tables cover unmeasured work too, so they hold only digests and checksums.
-- The first call of each session that a source has and that could not be judged.
CREATE TABLE deferred_sessions (
    session_digest INTEGER NOT NULL,
    path_digest INTEGER NOT NULL,
    first_ms INTEGER NOT NULL,
    is_stale INTEGER NOT NULL,  -- the source is being read again
    PRIMARY KEY (session_digest, path_digest)
) WITHOUT ROWID;
CREATE INDEX deferred_sessions_by_path ON deferred_sessions (path_digest);
CREATE INDEX stale_deferred_sessions ON deferred_sessions (is_stale) WHERE is_stale;
-- The kinds of evidence for which a source is read again.
CREATE TABLE retry_triggers (
    trigger_id INTEGER NOT NULL, path_digest INTEGER NOT NULL, PRIMARY KEY (trigger_id, path_digest)
) WITHOUT ROWID;
CREATE INDEX retry_triggers_by_path ON retry_triggers (path_digest);
-- The evidence that has changed since the last ingest began.
CREATE TABLE fired_triggers (trigger_id INTEGER PRIMARY KEY);
-- A source with a session's cumulative usage has the session's digest as a trigger.
CREATE VIEW due_sources AS
    WITH triggered AS (
        SELECT path_digest FROM fired_triggers CROSS JOIN retry_triggers USING (trigger_id))
    SELECT path_digest FROM triggered
    UNION
    SELECT retry_triggers.path_digest FROM triggered CROSS JOIN deferred_sessions USING (path_digest)
        CROSS JOIN retry_triggers ON trigger_id = session_digest;
