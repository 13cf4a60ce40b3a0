-- Calls that existed at an on or off and are dated after it, so that no interval can decide them.
CREATE TABLE consent_overrides (
    location_id TEXT NOT NULL REFERENCES clone_locations ON DELETE CASCADE,
    call_key INTEGER NOT NULL,
    is_granted INTEGER NOT NULL,
    PRIMARY KEY (location_id, call_key)
) WITHOUT ROWID;
