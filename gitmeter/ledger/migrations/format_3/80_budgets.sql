CREATE TABLE budgets (
    budget_id INTEGER PRIMARY KEY,
    clone_id TEXT NOT NULL REFERENCES clones ON DELETE CASCADE,  -- where it was set
    kind TEXT NOT NULL,  -- task, ticket or period
    name TEXT NOT NULL,  -- for a period: day, week or month
    previous_name TEXT,  -- before the latest rename, which `undo` may revert
    pattern_task TEXT,  -- the name before its branch's first declaration, which `undo` may revert
    limit_picodollars INTEGER NOT NULL,
    should_stop INTEGER NOT NULL,
    -- The highest warning shown in the period that starts at warned_start_ms.
    warned_percent INTEGER NOT NULL,
    attended_warned_percent INTEGER NOT NULL,
    warned_start_ms INTEGER NOT NULL
);

-- A budget outlives its clone if the repository has another, unless its name is one that only the
-- deleted clone declared.
CREATE TRIGGER transfer_budgets BEFORE DELETE ON clones BEGIN
    UPDATE budgets SET previous_name = NULL, pattern_task = NULL;
    UPDATE budgets SET clone_id = ifnull(
        (SELECT min(clone_id) FROM clones
            WHERE repository = OLD.repository AND clone_id != OLD.clone_id),
        clone_id)
    WHERE clone_id = OLD.clone_id AND (
        SELECT ifnull(max(d.clone_id != OLD.clone_id), TRUE)
        FROM declarations AS d JOIN clones USING (clone_id)
        WHERE repository = OLD.repository AND (
            (kind = 'task' AND d.task = name)
            OR (kind = 'ticket' AND d.ticket = name COLLATE NOCASE)));
END;

-- A budget follows a rename once no declaration has its name, unless the new name has a budget.
CREATE VIEW sibling_clones AS
    SELECT a.clone_id, b.clone_id AS sibling_id FROM clones AS a JOIN clones AS b USING (repository);
CREATE TRIGGER rename_task_budgets AFTER UPDATE OF task ON declarations
WHEN NEW.task != OLD.task BEGIN
    UPDATE budgets SET name = NEW.task, previous_name = name
    WHERE kind = 'task' AND name = OLD.task
        AND clone_id IN (SELECT sibling_id FROM sibling_clones WHERE clone_id = NEW.clone_id)
        AND (previous_name IS NEW.task OR NOT EXISTS (
            SELECT 1 FROM declarations JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = NEW.clone_id AND task = OLD.task))
        AND NOT EXISTS (
            SELECT 1 FROM budgets JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = NEW.clone_id AND kind = 'task' AND name = NEW.task);
END;
CREATE TRIGGER rename_ticket_budgets AFTER UPDATE OF ticket ON declarations
WHEN NEW.ticket != OLD.ticket COLLATE NOCASE BEGIN
    UPDATE budgets SET name = NEW.ticket, previous_name = name
    WHERE kind = 'ticket' AND name = OLD.ticket COLLATE NOCASE
        AND clone_id IN (SELECT sibling_id FROM sibling_clones WHERE clone_id = NEW.clone_id)
        AND (previous_name IS NEW.ticket COLLATE NOCASE OR NOT EXISTS (
            SELECT 1 FROM declarations JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = NEW.clone_id AND ticket = OLD.ticket COLLATE NOCASE))
        AND NOT EXISTS (
            SELECT 1 FROM budgets JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = NEW.clone_id AND kind = 'ticket' AND name = NEW.ticket COLLATE NOCASE);
END;

-- Under meter.ticketPattern a branch's name is its task. The branch's first declaration takes those
-- calls, so it takes their budget too, and `undo` of that declaration returns it.
CREATE TRIGGER rename_pattern_budgets AFTER INSERT ON bindings
WHEN NEW.source = 'branch' AND NOT NEW.is_inherited BEGIN
    UPDATE budgets SET name = declared.task, pattern_task = name
    FROM (SELECT task FROM declarations WHERE declaration_id = NEW.declaration_id) AS declared
    WHERE kind = 'task' AND name = NEW.name AND declared.task IS NOT NULL
        AND budgets.clone_id IN (
            SELECT sibling_id FROM sibling_clones WHERE clone_id = NEW.clone_id)
        AND EXISTS (
            SELECT 1 FROM ticket_patterns WHERE clone_id = NEW.clone_id AND pattern IS NOT NULL)
        AND NOT EXISTS (
            SELECT 1 FROM declarations JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = NEW.clone_id AND task = NEW.name)
        AND NOT EXISTS (
            SELECT 1 FROM budgets JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = NEW.clone_id AND kind = 'task' AND name = declared.task);
END;
CREATE TRIGGER restore_pattern_budgets AFTER DELETE ON bindings
WHEN OLD.source = 'branch' AND NOT EXISTS (
    SELECT 1 FROM bindings WHERE source = 'branch' AND name = OLD.name AND clone_id = OLD.clone_id
) BEGIN
    UPDATE budgets SET name = pattern_task, pattern_task = NULL
    WHERE kind = 'task' AND pattern_task = OLD.name
        AND clone_id IN (SELECT sibling_id FROM sibling_clones WHERE clone_id = OLD.clone_id)
        AND NOT EXISTS (
            SELECT 1 FROM budgets JOIN sibling_clones USING (clone_id)
            WHERE sibling_id = OLD.clone_id AND kind = 'task' AND name = OLD.name);
END;
