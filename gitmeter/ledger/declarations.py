"""Declarations, and the bindings of sessions and branches to them.

Every list of bindings is in creation order, on which precedence depends.
"""

from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.ledger.connection import Ledger
from gitmeter.model.declarations import DETACHED_HEAD_PREFIX, Binding, BindingSource

_SOURCES_BY_VALUE = {source.value: source for source in BindingSource}
_IS_IN_REPOSITORY = "bindings.clone_id IN (SELECT clone_id FROM clones WHERE repository = ?)"


def _select_bindings(ledger: Ledger, condition: str, *parameters: object) -> list[Binding]:
    rows = ledger.execute(
        f"""SELECT source, name, bindings.clone_id, start_ms, end_ms, declaration_id,
            declared_on_branch, created_at_ms, task, ticket, binding_id, ending_action_id
        FROM bindings JOIN declarations USING (declaration_id)
        WHERE {condition} ORDER BY binding_id""",
        parameters,
    )
    return [Binding(_SOURCES_BY_VALUE[source], *columns) for source, *columns in rows]


def list_bindings(ledger: Ledger, repository: str | None = None) -> list[Binding]:
    """Return the bindings of all clones of `repository`, or of the whole ledger if it is None."""
    if repository:
        return _select_bindings(ledger, _IS_IN_REPOSITORY, repository)
    return _select_bindings(ledger, "TRUE")


def list_session_bindings(ledger: Ledger, repository: str, session_id: str) -> list[Binding]:
    """Return the session's own and carried bindings, in all clones of `repository`."""
    condition = f"name = ? AND source != 'branch' AND {_IS_IN_REPOSITORY}"
    return _select_bindings(ledger, condition, session_id, repository)


def list_branch_bindings(ledger: Ledger, clone_id: str, branch: str) -> list[Binding]:
    condition = "name = ? AND source = 'branch' AND bindings.clone_id = ?"
    return _select_bindings(ledger, condition, branch, clone_id)


def list_declaration_bindings(ledger: Ledger, declaration_id: int) -> list[Binding]:
    return _select_bindings(ledger, "declaration_id = ?", declaration_id)


def list_open_session_bindings(ledger: Ledger, repository: str) -> list[Binding]:
    """Return the own and carried session bindings of `repository` that have not ended."""
    condition = f"source != 'branch' AND end_ms = ? AND {_IS_IN_REPOSITORY}"
    return _select_bindings(ledger, condition, MAX_TIMESTAMP, repository)


def get_open_branch_bindings(ledger: Ledger, clone_id: str) -> dict[str, Binding]:
    """Return the latest binding that has not ended, by branch name."""
    condition = "source = 'branch' AND bindings.clone_id = ? AND end_ms = ?"
    bindings = _select_bindings(ledger, condition, clone_id, MAX_TIMESTAMP)
    return {binding.name: binding for binding in bindings if not binding.is_detached_head}


def get_open_detached_bindings(ledger: Ledger, clone_id: str) -> dict[str, Binding]:
    """Return the latest binding that has not ended, by the name of its detached HEAD."""
    condition = f"""name GLOB '{DETACHED_HEAD_PREFIX}*'
        AND source = 'branch' AND bindings.clone_id = ? AND end_ms = ?"""
    bindings = _select_bindings(ledger, condition, clone_id, MAX_TIMESTAMP)
    return {binding.name: binding for binding in bindings}


def list_future_bindings(ledger: Ledger, clone_id: str, after_ms: int) -> list[Binding]:
    condition = "start_ms > ? AND bindings.clone_id = ?"
    return _select_bindings(ledger, condition, after_ms, clone_id)


def set_binding_start(ledger: Ledger, binding_id: int, start_ms: int) -> None:
    ledger.execute("UPDATE bindings SET start_ms = ? WHERE binding_id = ?", (start_ms, binding_id))


def list_detached_start_times(ledger: Ledger) -> list[int]:
    """Return the start of every binding of a detached HEAD."""
    query = f"SELECT start_ms FROM bindings WHERE name GLOB '{DETACHED_HEAD_PREFIX}*'"
    return [start_ms for (start_ms,) in ledger.execute(query)]


def get_reflog_offset(ledger: Ledger, binding_id: int) -> int:
    query = "SELECT reflog_offset FROM bindings WHERE binding_id = ?"
    return int(ledger.execute(query, (binding_id,)).fetchone()[0])


def find_declaration_id(ledger: Ledger, clone_id: str, created_at_ms: int) -> int | None:
    """Return the declaration that a stamp in the clone's config names.

    It may have been made in another clone of the repository, by a session that works in both.
    """
    row = ledger.execute(
        """SELECT declaration_id FROM declarations JOIN clones USING (clone_id)
        WHERE created_at_ms = :created_at_ms AND (
            repository = (SELECT repository FROM clones WHERE clone_id = :clone_id)
            OR EXISTS (
                SELECT 1 FROM bindings
                WHERE declaration_id = declarations.declaration_id AND clone_id = :clone_id
            )
        ) ORDER BY clone_id != :clone_id""",
        {"clone_id": clone_id, "created_at_ms": created_at_ms},
    ).fetchone()
    return row[0] if row else None


def add_declaration(
    ledger: Ledger, clone_id: str, created_at_ms: int, task: str | None, ticket: str | None
) -> int:
    """Return the new declaration's id.

    `created_at_ms` identifies a declaration in the clone's config, so it is raised until unique.
    """
    while find_declaration_id(ledger, clone_id, created_at_ms):
        created_at_ms += 1
    cursor = ledger.execute(
        "INSERT INTO declarations (clone_id, created_at_ms, task, ticket) VALUES (?, ?, ?, ?)",
        (clone_id, created_at_ms, task, ticket),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def update_declaration(
    ledger: Ledger, declaration_id: int, task: str | None, ticket: str | None
) -> None:
    ledger.execute(
        "UPDATE declarations SET task = ?, ticket = ? WHERE declaration_id = ?",
        (task, ticket, declaration_id),
    )


def add_binding(
    ledger: Ledger,
    source: BindingSource,
    name: str,
    clone_id: str,
    declaration_id: int,
    start_ms: int,
    end_ms: int = MAX_TIMESTAMP,
    declared_on_branch: str | None = None,
    *,
    action_id: int | None = None,
    superseded: Binding | None = None,
    reflog_offset: int = 0,
) -> None:
    """`superseded` is the binding of the same session or branch that was in force until now."""
    ledger.execute(
        """INSERT INTO bindings (source, name, clone_id, declaration_id, start_ms, end_ms,
            declared_on_branch, action_id, superseded_binding_id, reflog_offset)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            *(source.value, name, clone_id, declaration_id, start_ms, end_ms, declared_on_branch),
            *(action_id, superseded.binding_id if superseded else None, reflog_offset),
        ),
    )


def add_inherited_binding(
    ledger: Ledger,
    parent: Binding,
    source: BindingSource,
    name: str,
    start_ms: int,
    end_ms: int = MAX_TIMESTAMP,
) -> None:
    """Bind `name` to the declaration of `parent`, so that `undo` reverts both together."""
    ledger.execute(
        """INSERT INTO bindings (source, name, start_ms, end_ms, is_inherited, clone_id,
            declaration_id, declared_on_branch, action_id, superseded_binding_id, ending_action_id)
        SELECT ?, ?, ?, ?, TRUE, clone_id,
            declaration_id, declared_on_branch, action_id, superseded_binding_id, ending_action_id
        FROM bindings WHERE binding_id = ?""",
        (source.value, name, start_ms, end_ms, parent.binding_id),
    )


def mark_binding_ending(ledger: Ledger, binding_id: int, action_id: int) -> None:
    """Make a session binding end at the session's next prompt, unless it does already."""
    ledger.execute(
        """UPDATE bindings SET ending_action_id = ?
        WHERE binding_id = ? AND ending_action_id IS NULL""",
        (action_id, binding_id),
    )


def end_branch_bindings(ledger: Ledger, clone_id: str, branch: str, end_ms: int) -> None:
    ledger.execute(
        """UPDATE bindings SET end_ms = ?
        WHERE name = ? AND source = 'branch' AND clone_id = ? AND end_ms = ?""",
        (end_ms, branch, clone_id, MAX_TIMESTAMP),
    )


def end_session_bindings(ledger: Ledger, repository: str, session_id: str, end_ms: int) -> None:
    ledger.execute(
        f"""UPDATE bindings SET end_ms = ?
        WHERE name = ? AND source != 'branch' AND end_ms = ? AND {_IS_IN_REPOSITORY}""",
        (end_ms, session_id, MAX_TIMESTAMP, repository),
    )


def rename_declaring_branch(ledger: Ledger, clone_id: str, old_name: str, new_name: str) -> None:
    """Update `declared_on_branch`, so that a rename does not count as a session's branch switch."""
    ledger.execute(
        "UPDATE bindings SET declared_on_branch = ? WHERE clone_id = ? AND declared_on_branch = ?",
        (new_name, clone_id, old_name),
    )


def is_declaration_imported_elsewhere(ledger: Ledger, declaration_id: int, clone_id: str) -> bool:
    """Return True if all bindings of the declaration were imported from other clones' configs."""
    row = ledger.execute(
        """SELECT min(clone_id != ? AND action_id IS NULL AND source = 'branch')
        FROM bindings WHERE declaration_id = ?""",
        (clone_id, declaration_id),
    ).fetchone()
    return bool(row[0])


def has_reassignments(ledger: Ledger) -> bool:
    return ledger.execute("SELECT 1 FROM actions WHERE selector IS NOT NULL").fetchone() is not None
