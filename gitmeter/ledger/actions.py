"""The runs of `task` and `reassign` that `undo` can revert, and what each one changed."""

from collections.abc import Collection, Container

from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import update_declaration
from gitmeter.model.actions import Action, ActionKind

_UNDONE_CLONES = "(SELECT clone_id FROM clones WHERE repository = :repository)"


def add_action(
    ledger: Ledger,
    kind: ActionKind,
    created_at_ms: int,
    task: str | None,
    ticket: str | None,
    clone_ids: Collection[str],
    affected_clone_ids: Container[str] | None = None,
) -> int:
    """Return the new action's id. `affected_clone_ids` defaults to all of `clone_ids`."""
    cursor = ledger.execute(
        "INSERT INTO actions (kind, created_at_ms, task, ticket) VALUES (?, ?, ?, ?)",
        (kind.value, created_at_ms, task, ticket),
    )
    assert cursor.lastrowid is not None
    affected_ids = clone_ids if affected_clone_ids is None else affected_clone_ids
    ledger.executemany(
        "INSERT INTO action_clones (action_id, clone_id, is_affected) VALUES (?, ?, ?)",
        [(cursor.lastrowid, clone_id, clone_id in affected_ids) for clone_id in clone_ids],
    )
    return cursor.lastrowid


def edit_declaration(
    ledger: Ledger, action_id: int, declaration_id: int, task: str | None, ticket: str | None
) -> None:
    """Change a declaration, and keep its previous values for `revert_action`."""
    ledger.execute(
        """INSERT OR IGNORE INTO declaration_edits (action_id, declaration_id, task, ticket)
        SELECT ?, declaration_id, task, ticket FROM declarations WHERE declaration_id = ?""",
        (action_id, declaration_id),
    )
    update_declaration(ledger, declaration_id, task, ticket)


def get_last_actions(ledger: Ledger) -> dict[str, Action]:
    """Return the last action of each repository that has one, by repository id."""
    rows = ledger.execute(
        """SELECT repository, max(action_id), kind, created_at_ms, task, ticket
        FROM actions JOIN action_clones USING (action_id) JOIN clones USING (clone_id)
        GROUP BY repository"""
    )
    return {
        repository: Action(action_id, ActionKind(kind), created_at_ms, task, ticket)
        for repository, action_id, kind, created_at_ms, task, ticket in rows
    }


def count_affected_repositories(ledger: Ledger, action_id: int) -> int:
    query = """SELECT count(DISTINCT repository) FROM action_clones JOIN clones USING (clone_id)
        WHERE action_id = ? AND is_affected"""
    return int(ledger.execute(query, (action_id,)).fetchone()[0])


def revert_action(ledger: Ledger, action_id: int, repository: str) -> None:
    """Revert the last action of `repository` there, and delete it if it applies nowhere else.

    A declaration is kept without its bindings, so that a stale stamp cannot import it again.
    """
    parameters = {"action_id": action_id, "repository": repository, "open": MAX_TIMESTAMP}
    for statement in (
        f"""UPDATE declarations SET task = edits.task, ticket = edits.ticket
        FROM declaration_edits AS edits
        WHERE action_id = :action_id AND edits.declaration_id = declarations.declaration_id
            AND clone_id IN {_UNDONE_CLONES}""",
        # Reopen the sessions that a prompt has ended because of this action.
        """UPDATE bindings SET end_ms = :open WHERE source != 'branch' AND (name, end_ms) IN (
            SELECT name, end_ms FROM bindings WHERE ending_action_id = :action_id
        )""",
        """UPDATE bindings SET
            declaration_id = superseded.declaration_id,
            declared_on_branch = superseded.declared_on_branch,
            action_id = superseded.action_id,
            superseded_binding_id = superseded.superseded_binding_id
        FROM bindings AS superseded
        WHERE bindings.action_id = :action_id AND bindings.is_inherited
            AND superseded.binding_id = bindings.superseded_binding_id""",
        "DELETE FROM bindings WHERE action_id = :action_id",
        f"DELETE FROM action_clones WHERE action_id = :action_id AND clone_id IN {_UNDONE_CLONES}",
        """DELETE FROM actions WHERE action_id = :action_id
            AND NOT EXISTS (SELECT 1 FROM action_clones WHERE action_id = :action_id)""",
    ):
        ledger.execute(statement, parameters)
