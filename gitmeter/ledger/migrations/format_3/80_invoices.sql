CREATE TABLE invoices (
    number TEXT PRIMARY KEY,
    document BLOB NOT NULL  -- the signed JSON, from which every format is rendered
);
-- An invoice holds the names of each clone that it bills, so erasing one of those erases it.
CREATE TABLE invoice_clones (
    number TEXT NOT NULL REFERENCES invoices ON DELETE CASCADE,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    PRIMARY KEY (clone_id, number)
) WITHOUT ROWID;
CREATE TRIGGER delete_clone_invoices BEFORE DELETE ON clones BEGIN
    DELETE FROM invoices
    WHERE number IN (SELECT number FROM invoice_clones WHERE clone_id = OLD.clone_id);
END;

-- These three outlive an erased invoice, so that no call, fee or number is used twice.
CREATE TABLE invoice_marks (
    number TEXT NOT NULL,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    mark BLOB NOT NULL,  -- a MessagePack map: which of the session's calls the invoice covers
    PRIMARY KEY (number, clone_id, session_id)
);
CREATE TABLE plan_allocations (
    number TEXT NOT NULL,
    month TEXT NOT NULL,
    client TEXT NOT NULL,
    picodollars INTEGER NOT NULL,
    PRIMARY KEY (number, month, client)
) WITHOUT ROWID;
CREATE TABLE invoice_counters (year INTEGER PRIMARY KEY, last_sequence INTEGER NOT NULL);
