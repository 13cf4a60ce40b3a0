-- Copied from reflogs, which expire. Events of one second are in rowid order.
CREATE TABLE commits (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    time_ms INTEGER NOT NULL,
    hash TEXT,  -- NULL for an unknown commit, made after consent ended at time_ms
    branch TEXT,
    worktree_id TEXT  -- set only on a detached HEAD
);
CREATE INDEX commits_by_clone ON commits (clone_id);
CREATE TABLE branch_starts (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    time_ms INTEGER NOT NULL,
    branch TEXT NOT NULL,
    previous_name TEXT  -- NULL for a creation
);
CREATE INDEX branch_starts_by_clone ON branch_starts (clone_id);
CREATE TABLE commit_rewrites (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    time_ms INTEGER NOT NULL,
    old_hash TEXT NOT NULL,
    new_hash TEXT NOT NULL
);
CREATE INDEX commit_rewrites_by_clone ON commit_rewrites (clone_id);
CREATE TABLE reflog_checkpoints (
    location_id TEXT PRIMARY KEY REFERENCES clone_locations ON DELETE CASCADE,
    fingerprint INTEGER NOT NULL,  -- of the reflog files and the consent intervals
    read_at_ms INTEGER NOT NULL
);
