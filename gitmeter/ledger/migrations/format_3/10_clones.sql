-- Timestamps are milliseconds since the Unix epoch. Deleting a clone deletes all that refers to it.
CREATE TABLE clones (
    clone_id TEXT PRIMARY KEY,  -- the id of its first location, which it keeps when it moves
    repository TEXT NOT NULL,  -- equal for the clones that a report covers together
    person TEXT,
    origin_id TEXT NOT NULL DEFAULT ''  -- as this clone spells it
);
CREATE TABLE former_origins (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    origin_id TEXT NOT NULL,
    changed_at_ms INTEGER NOT NULL,  -- when the change was first seen
    PRIMARY KEY (clone_id, origin_id)
) WITHOUT ROWID;
CREATE TABLE clone_locations (
    location_id TEXT PRIMARY KEY,  -- a hash of path and file_id
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    path BLOB NOT NULL,  -- of the git common directory
    file_id TEXT NOT NULL,  -- inode and birth time, which a move preserves
    missing_since_ms INTEGER,
    config_fingerprint TEXT,  -- of the clone's config and the user's key, when last read
    clock_id TEXT,  -- these two are a reading of the clocks at the last on or off
    clock_offset_ms INTEGER
);
CREATE TABLE consent_intervals (
    location_id TEXT NOT NULL REFERENCES clone_locations ON DELETE CASCADE,
    start_ms INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    PRIMARY KEY (location_id, start_ms)
);
CREATE TABLE erased_intervals (digest INTEGER PRIMARY KEY);

-- These two cover unmeasured clones too, so they hold only digests and have no foreign keys.
CREATE TABLE directory_owners (
    directory_digest INTEGER NOT NULL,
    start_ms INTEGER NOT NULL,
    location_id TEXT NOT NULL,  -- of the clone whose consent applies
    inner_location_id TEXT NOT NULL,  -- of the innermost repository, which may be a submodule
    is_worktree_root INTEGER NOT NULL,
    end_ms INTEGER NOT NULL DEFAULT (1 << 62),
    seen_ms INTEGER NOT NULL DEFAULT 0,
    arrived_ms INTEGER NOT NULL DEFAULT 0,
    previous_seen_ms INTEGER NOT NULL DEFAULT 0,
    branch_digest INTEGER,
    parent_digest INTEGER,
    PRIMARY KEY (directory_digest, start_ms, location_id)
) WITHOUT ROWID;
CREATE INDEX worktree_roots ON directory_owners (inner_location_id, end_ms) WHERE is_worktree_root;
CREATE TABLE session_visits (
    session_digest INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- entered, called or rejected
    location_id TEXT NOT NULL,
    first_ms INTEGER NOT NULL,
    PRIMARY KEY (session_digest, kind, location_id)
) WITHOUT ROWID;
CREATE TRIGGER delete_location_observations AFTER DELETE ON clone_locations BEGIN
    DELETE FROM directory_owners WHERE location_id = OLD.location_id;
    DELETE FROM session_visits WHERE location_id = OLD.location_id;
END;

-- The latest location of a clone has its current repository.
INSERT OR IGNORE INTO clones (clone_id, repository, person, origin_id)
    SELECT line, repository, person, repository FROM old_clones ORDER BY rowid DESC;
INSERT INTO clone_locations
    (location_id, clone_id, path, file_id, missing_since_ms, config_fingerprint)
    SELECT uid, line, path, node, gone, signature FROM old_clones ORDER BY rowid;
INSERT INTO consent_intervals SELECT uid, since, until FROM old_intervals;
INSERT INTO erased_intervals SELECT digest FROM old_erased;
INSERT INTO directory_owners
    (directory_digest, start_ms, location_id, inner_location_id, is_worktree_root)
    SELECT place, since, uid, inner, root FROM old_places;
INSERT INTO session_visits
    SELECT session, CASE kind WHEN 'been' THEN 'entered' WHEN 'refused' THEN 'rejected' ELSE kind END,
        uid, first
    FROM old_visits;
