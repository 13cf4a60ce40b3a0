"""`undo`: reverting the last `task` or `reassign`."""

from typing import NamedTuple

from gitmeter.attribution.branch_sync import write_branch_keys, write_keys_of_clones
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.repository import discover_repository
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ledger.actions import count_affected_repositories, get_last_actions, revert_action
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import Transaction, open_ledger
from gitmeter.ledger.segment_summaries import SegmentSelection
from gitmeter.model.actions import Action
from gitmeter.model.declarations import Binding
from gitmeter.model.reassignments import AttributionChange
from gitmeter.operations.ingest import refresh_backup, update_ledger
from gitmeter.reports.changes import ALL_TIME, compare_attribution
from gitmeter.reports.timelines import load_attribution_index
from gitmeter.workspace import get_repository_id, sync_workspace


class UndoResult(NamedTuple):
    action: Action
    reverted_bindings: list[Binding]  # as they were before the undo
    restored_bindings: list[Binding]  # as they are now
    changes: tuple[AttributionChange, ...]
    remaining_repository_count: int  # where a reassignment stays, because a later action follows
    ingest_result: IngestResult


def undo_last_action(listener: ProgressListener) -> UndoResult:
    """Revert the last action of this repository, or outside one, the last of all.

    A reassignment of several repositories is reverted in each in which it is the last action.
    """
    repository, ledger = discover_repository(), open_ledger()
    workspace = sync_workspace(ledger, repository, force=True) if repository else None
    ingest_result = update_ledger(ledger, listener)
    with Transaction(ledger):
        last_actions = get_last_actions(ledger)
        if workspace:
            action = last_actions.get(get_repository_id(workspace))
        else:
            action = max(last_actions.values(), key=lambda a: a.action_id, default=None)
        if action is None:
            scope = " in this repository" if workspace else ""
            raise GitmeterError(f"Nothing to undo: no `task` or `reassign` is left{scope}.")
        repository_ids = {key for key, value in last_actions.items() if value == action}
        clones = [clone for clone in list_clones(ledger) if clone.repository in repository_ids]
        before = load_attribution_index(ledger, clones, ALL_TIME)
        for repository_id in repository_ids:
            revert_action(ledger, action.action_id, repository_id)
        after = load_attribution_index(ledger, clones, ALL_TIME)
        selection = SegmentSelection(list(after.repository_ids), ALL_TIME)
        old_bindings, new_bindings = set(before.bindings), set(after.bindings)
        result = UndoResult(
            action=action,
            reverted_bindings=[b for b in before.bindings if b not in new_bindings],
            restored_bindings=[b for b in after.bindings if b not in old_bindings],
            changes=compare_attribution(ledger, selection, before, after),
            remaining_repository_count=count_affected_repositories(ledger, action.action_id),
            ingest_result=ingest_result,
        )
        now_ms = get_current_time_ms()
        if workspace and workspace.clone:  # a failure here rolls the ledger back
            write_branch_keys(ledger, workspace.clone, now_ms)
        write_keys_of_clones(ledger, {b.clone_id for b in old_bindings ^ new_bindings}, now_ms)
    refresh_backup(ledger)
    return result
