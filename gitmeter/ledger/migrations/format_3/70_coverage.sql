-- When the sources were last known to be read completely. It has at most one row.
CREATE TABLE last_ingest (row_id INTEGER PRIMARY KEY CHECK (row_id = 1), time_ms INTEGER NOT NULL);
-- Intervals in which consented calls may be missing from the ledger.
CREATE TABLE coverage_gaps (
    cause TEXT NOT NULL,
    start_ms INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    is_announced INTEGER NOT NULL DEFAULT 0
);

-- Earlier formats did not record ingests. One ran after the latest call, at the least.
INSERT INTO last_ingest SELECT 1, last FROM old_runs ORDER BY last DESC LIMIT 1;
