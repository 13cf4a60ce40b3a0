-- The refs that hold this user's statements.
CREATE TABLE shared_refs (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    ref TEXT NOT NULL,
    PRIMARY KEY (clone_id, ref)
) WITHOUT ROWID;

INSERT INTO shared_refs SELECT clone, CAST(name AS TEXT) FROM old_notes WHERE kind = 'shared';

-- A copy of the JSON file in the clone that holds its key and its last revision.
CREATE TABLE clone_states (
    clone_id TEXT PRIMARY KEY REFERENCES clones ON DELETE CASCADE,
    encoded_state BLOB NOT NULL
);

-- For each forgotten clone that was in a statement: its public key and a signature, as JSON.
CREATE TABLE tombstones (
    repository_hash TEXT NOT NULL,
    encoded_tombstone BLOB NOT NULL,
    PRIMARY KEY (repository_hash, encoded_tombstone)
) WITHOUT ROWID;
