-- Results of the price library, whose import takes longer than a report.
CREATE TABLE price_cache (
    cache_key TEXT PRIMARY KEY, price_version TEXT NOT NULL, value BLOB NOT NULL
) WITHOUT ROWID;
-- The prices with which a clone's unpriced calls were last tried.
CREATE TABLE pricing_attempts (
    clone_id TEXT PRIMARY KEY REFERENCES clones ON DELETE CASCADE,
    rates_version INTEGER NOT NULL
) WITHOUT ROWID;
-- The cache names models, which may be those of the deleted clone.
CREATE TRIGGER clear_price_cache AFTER DELETE ON clones BEGIN
    DELETE FROM price_cache;
END;
