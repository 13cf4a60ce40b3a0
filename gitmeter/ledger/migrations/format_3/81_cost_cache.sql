-- Results of report queries, for the status line and the prompt hook, which have no time for one.
CREATE TABLE cached_costs (
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,  -- whose settings define a period
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    ticket TEXT NOT NULL,
    cost TEXT NOT NULL,  -- picodollars, which can exceed a 64-bit integer
    is_lower_bound INTEGER NOT NULL,
    start_ms INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    call_version INTEGER NOT NULL,  -- these two are the cost_versions that the query read
    attribution_version INTEGER NOT NULL,
    requested_at_ms INTEGER NOT NULL,
    PRIMARY KEY (clone_id, kind, name, ticket)
) WITHOUT ROWID;
-- The state of a session's files before its latest ingest.
CREATE TABLE session_source_states (
    session_id TEXT NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    main_bytes INTEGER NOT NULL,
    agent_bytes INTEGER NOT NULL,
    ingested_at_ms INTEGER NOT NULL,
    PRIMARY KEY (session_id, clone_id)
) WITHOUT ROWID;

-- At most one row, and none until a cost is cached. Each table that decides a cost has triggers,
-- except that the code which inserts segments counts that change itself.
CREATE TABLE cost_versions (
    row_id INTEGER PRIMARY KEY CHECK (row_id = 1),
    call_version INTEGER NOT NULL,
    attribution_version INTEGER NOT NULL
);
CREATE TRIGGER count_segments_update AFTER UPDATE ON segments
    BEGIN UPDATE cost_versions SET call_version = call_version + 1; END;
CREATE TRIGGER count_segments_delete AFTER DELETE ON segments
    BEGIN UPDATE cost_versions SET call_version = call_version + 1; END;
CREATE TRIGGER count_bindings_insert AFTER INSERT ON bindings
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_bindings_update AFTER UPDATE ON bindings
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_bindings_delete AFTER DELETE ON bindings
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_declarations_update AFTER UPDATE ON declarations
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_clones_update AFTER UPDATE OF repository ON clones
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER clear_cached_costs AFTER DELETE ON clones
BEGIN
    DELETE FROM cached_costs;  -- another clone's rows may name this one's tasks
    DELETE FROM cost_versions;
END;
CREATE TRIGGER count_clone_locations_update AFTER UPDATE OF config_fingerprint ON clone_locations
    WHEN NEW.config_fingerprint IS NOT OLD.config_fingerprint
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_actions_insert AFTER INSERT ON actions
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_actions_delete AFTER DELETE ON actions
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_ticket_patterns_insert AFTER INSERT ON ticket_patterns
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_ticket_patterns_update AFTER UPDATE ON ticket_patterns
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_ticket_patterns_delete AFTER DELETE ON ticket_patterns
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
CREATE TRIGGER count_action_clones_delete AFTER DELETE ON action_clones
    BEGIN UPDATE cost_versions SET attribution_version = attribution_version + 1; END;
