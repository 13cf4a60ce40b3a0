"""Reassignments, and the versions of the bindings that they were matched against."""

from collections.abc import Collection, Iterable
from itertools import starmap

import msgspec

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.core.intervals import Interval
from gitmeter.ledger.connection import Ledger
from gitmeter.model.reassignments import (
    CallSelector,
    CallWindow,
    FrozenBinding,
    Reassignment,
    Target,
)

_VERSION_COLUMNS = "binding_id, clone_id, source, name, start_ms, end_ms, task, ticket"
_CURRENT_VERSIONS = """SELECT binding_id, bindings.clone_id, source, name, start_ms, end_ms, task,
    ticket FROM bindings JOIN declarations USING (declaration_id)"""


def save_selector(
    ledger: Ledger, action_id: int, selector: CallSelector, windows: Iterable[CallWindow]
) -> None:
    """Make the action a reassignment, under the ticket patterns that its clones have now."""
    statement = "UPDATE actions SET selector = ? WHERE action_id = ?"
    ledger.execute(statement, (msgspec.json.encode(selector), action_id))
    ledger.execute(
        """UPDATE action_clones SET ticket_pattern = (
            SELECT pattern FROM ticket_patterns WHERE clone_id = action_clones.clone_id
        ) WHERE action_id = ?""",
        (action_id,),
    )
    ledger.executemany(
        """INSERT INTO reassignment_windows (action_id, clone_id, head, session_id, intervals)
        VALUES (?, ?, ?, ?, ?)""",
        [
            (action_id, w.clone_id, w.head, w.session_id, msgspec.json.encode(w.intervals))
            for w in windows
        ],
    )


def save_frozen_bindings(ledger: Ledger, action_id: int) -> None:
    """Store the bindings that have changed since the last call, as `action_id` sees them."""
    # The ids of undone actions are used again.
    ledger.execute("DELETE FROM frozen_bindings WHERE first_action_id >= ?", (action_id,))
    statement = "UPDATE frozen_bindings SET end_action_id = NULL WHERE end_action_id >= ?"
    ledger.execute(statement, (action_id,))
    query = f"SELECT rowid, {_VERSION_COLUMNS} FROM frozen_bindings WHERE end_action_id IS NULL"
    row_ids = {tuple(version): row_id for row_id, *version in ledger.execute(query)}
    current_versions = set(ledger.execute(_CURRENT_VERSIONS))
    ledger.executemany(
        "UPDATE frozen_bindings SET end_action_id = ? WHERE rowid = ?",
        [(action_id, row_ids[version]) for version in row_ids.keys() - current_versions],
    )
    ledger.executemany(
        f"""INSERT INTO frozen_bindings ({_VERSION_COLUMNS}, first_action_id)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [(*version, action_id) for version in current_versions - row_ids.keys()],
    )


def list_frozen_bindings(ledger: Ledger, clone_ids: Collection[str]) -> list[FrozenBinding]:
    """Return every version of the bindings of `clone_ids`, in the bindings' creation order."""
    columns = ", ".join(FrozenBinding.__struct_fields__)
    rows = ledger.execute(f"SELECT {columns} FROM frozen_bindings ORDER BY binding_id")
    return [binding for binding in starmap(FrozenBinding, rows) if binding.clone_id in clone_ids]


def list_reassignments(ledger: Ledger, clone_ids: Collection[str]) -> list[Reassignment]:
    """Return the reassignments that apply to any of `clone_ids`, oldest first."""
    rows = ledger.execute(
        """SELECT action_id, selector, task, ticket, clone_id, ticket_pattern
        FROM actions JOIN action_clones USING (action_id)
        WHERE selector IS NOT NULL ORDER BY action_id"""
    )
    reassignments: dict[int, Reassignment] = {}
    try:
        for action_id, encoded_selector, task, ticket, clone_id, pattern in rows:
            if clone_id not in clone_ids:
                continue
            if action_id not in reassignments:
                selector = msgspec.json.decode(encoded_selector, type=CallSelector)
                target = Target(task, ticket)
                reassignments[action_id] = Reassignment(action_id, selector, target, {}, [])
            reassignments[action_id].ticket_patterns[clone_id] = pattern
        if any(reassignment.selector.has_windows for reassignment in reassignments.values()):
            _load_windows(ledger, reassignments, clone_ids)
    except msgspec.DecodeError:
        raise CorruptLedgerError from None
    return list(reassignments.values())


def _load_windows(
    ledger: Ledger, reassignments: dict[int, Reassignment], clone_ids: Collection[str]
) -> None:
    decode_intervals = msgspec.json.Decoder(list[Interval]).decode
    query = "SELECT action_id, clone_id, head, session_id, intervals FROM reassignment_windows"
    for action_id, clone_id, head, session_id, intervals in ledger.execute(query):
        if clone_id in clone_ids:
            window = CallWindow(clone_id, head, session_id, decode_intervals(intervals))
            reassignments[action_id].windows.append(window)
