-- A run of `task` or `reassign` that `undo` can revert, with the task and ticket that it named.
CREATE TABLE actions (
    action_id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    task TEXT,
    ticket TEXT,
    selector BLOB  -- of a reassignment: a JSON object
);
CREATE TABLE action_clones (
    action_id INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    is_affected INTEGER NOT NULL,  -- false if a reassignment matched none of the stored calls
    ticket_pattern TEXT,  -- the clone's, when a reassignment was made
    PRIMARY KEY (action_id, clone_id)
) WITHOUT ROWID;

CREATE TABLE declarations (
    declaration_id INTEGER PRIMARY KEY,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    created_at_ms INTEGER NOT NULL,  -- identifies it in a clone's config
    task TEXT,
    ticket TEXT,
    UNIQUE (created_at_ms, clone_id)
);
CREATE TABLE bindings (
    binding_id INTEGER PRIMARY KEY,
    declaration_id INTEGER NOT NULL REFERENCES declarations ON DELETE CASCADE,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    source TEXT NOT NULL,
    name TEXT NOT NULL,  -- the session id, the branch name, or HEAD:<worktree id>
    start_ms INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    declared_on_branch TEXT,
    -- An inherited binding comes from a carry, a rename or a detached HEAD. It has its parent's
    -- action_id and superseded_binding_id, so that `undo` can give it the earlier declaration.
    is_inherited INTEGER NOT NULL DEFAULT 0,
    action_id INTEGER REFERENCES actions ON DELETE SET NULL,
    superseded_binding_id INTEGER REFERENCES bindings ON DELETE SET NULL,
    -- The terminal `task` that ends this session binding at the session's next prompt.
    ending_action_id INTEGER REFERENCES actions ON DELETE SET NULL,
    -- On a detached HEAD: how many reflog entries from the second of start_ms on precede it.
    reflog_offset INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX bindings_by_name ON bindings (name);
CREATE INDEX bindings_by_declaration ON bindings (declaration_id);
CREATE INDEX bindings_by_action ON bindings (action_id) WHERE action_id IS NOT NULL;
CREATE INDEX bindings_by_superseded_binding ON bindings (superseded_binding_id)
    WHERE superseded_binding_id IS NOT NULL;
CREATE INDEX bindings_by_ending_action ON bindings (ending_action_id)
    WHERE ending_action_id IS NOT NULL;
-- What a declaration was before an action changed it.
CREATE TABLE declaration_edits (
    action_id INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
    declaration_id INTEGER NOT NULL REFERENCES declarations ON DELETE CASCADE,
    task TEXT,
    ticket TEXT,
    PRIMARY KEY (action_id, declaration_id)
) WITHOUT ROWID;

-- Each version of a binding, as the reassignments from first_action_id up to end_action_id saw it.
CREATE TABLE frozen_bindings (
    binding_id INTEGER NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    start_ms INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    task TEXT,
    ticket TEXT,
    first_action_id INTEGER NOT NULL,
    end_action_id INTEGER  -- exclusive; NULL for the latest version
);
-- The times at which calls belonged to the commits that a reassignment selected.
CREATE TABLE reassignment_windows (
    action_id INTEGER NOT NULL,
    clone_id TEXT NOT NULL,
    head TEXT NOT NULL,  -- the branch name, or HEAD:<worktree id>
    session_id TEXT,  -- NULL for every session that has no row of its own
    intervals BLOB NOT NULL,  -- a JSON array of [start_ms, end_ms]
    FOREIGN KEY (action_id, clone_id) REFERENCES action_clones ON DELETE CASCADE
);
CREATE TABLE ticket_patterns (
    clone_id TEXT PRIMARY KEY REFERENCES clones ON DELETE CASCADE,
    pattern TEXT,
    config_paths BLOB NOT NULL,  -- of the included config files, separated by NUL
    config_fingerprint INTEGER NOT NULL
);

-- A session can bind one declaration in several clones, and those that remain keep it.
CREATE TRIGGER transfer_shared_declarations BEFORE DELETE ON clones BEGIN
    UPDATE OR IGNORE declarations SET clone_id = (
        SELECT min(bindings.clone_id) FROM bindings
        WHERE declaration_id = declarations.declaration_id AND bindings.clone_id != OLD.clone_id
    ) WHERE clone_id = OLD.clone_id;
END;
CREATE TRIGGER delete_clone_actions AFTER DELETE ON clones BEGIN
    DELETE FROM actions WHERE action_id NOT IN (
        SELECT action_id FROM action_clones WHERE is_affected AND clone_id != OLD.clone_id
    );
END;

INSERT INTO declarations SELECT id, clone, made, task, ticket FROM old_declarations;
INSERT INTO bindings
    (binding_id, declaration_id, clone_id, source, name, start_ms, end_ms, declared_on_branch)
    SELECT id, declaration, clone, source, name, since, until, made_on FROM old_bindings;
