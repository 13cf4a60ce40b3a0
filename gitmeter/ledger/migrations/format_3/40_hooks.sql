CREATE TABLE client_directories (
    client TEXT NOT NULL, path BLOB NOT NULL, PRIMARY KEY (client, path)
) WITHOUT ROWID;
-- The worktrees that should have hooks.
CREATE TABLE hook_worktrees (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    path BLOB NOT NULL,
    PRIMARY KEY (clone_id, path)
) WITHOUT ROWID;
-- When a hook of a session first ran in a clone.
CREATE TABLE hook_sessions (
    session_id TEXT NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    first_ms INTEGER NOT NULL,
    PRIMARY KEY (session_id, clone_id)
) WITHOUT ROWID;
-- The session that a client process is in, or has just left.
CREATE TABLE client_processes (
    process_key TEXT PRIMARY KEY,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    session_id TEXT NOT NULL
) WITHOUT ROWID;
-- Messages that a hook shows only once.
CREATE TABLE shown_notices (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    notice_key TEXT NOT NULL,
    PRIMARY KEY (clone_id, notice_key)
) WITHOUT ROWID;

INSERT INTO client_directories SELECT value, name FROM old_notes WHERE kind = 'folder';
INSERT INTO hook_worktrees SELECT clone, name FROM old_notes WHERE kind = 'hooks';
INSERT INTO hook_sessions
    SELECT CAST(name AS TEXT), clone, value FROM old_notes WHERE kind = 'session';
INSERT OR IGNORE INTO client_processes
    SELECT CAST(name AS TEXT), clone, value FROM old_notes WHERE kind = 'process';
INSERT INTO shown_notices SELECT clone, CAST(name AS TEXT) FROM old_notes WHERE kind = 'said';
