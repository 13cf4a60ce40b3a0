"""Synchronisation of branch bindings between the ledger and the clone's config.

Git renames, copies and deletes the config keys together with their branch. The ledger holds the
history. When the config changes, a key's stamp and the reflog show which of those happened.
"""

from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from gitmeter.attribution.branch_keys import (
    BranchKeys,
    Stamp,
)
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import MAX_TIMESTAMP, SECOND_MS
from gitmeter.git.config import LOCK_TIMEOUT_SECONDS, ConfigValues, edit_config
from gitmeter.git.dot_git import compute_config_fingerprint
from gitmeter.git.reflog import BranchName, apply_renames, read_branch_names, read_head_renames
from gitmeter.git.repository import list_branches
from gitmeter.ledger.clones import Clone, get_last_call_ms, list_clone_intervals, list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import (
    add_binding,
    add_declaration,
    add_inherited_binding,
    end_branch_bindings,
    find_declaration_id,
    get_open_branch_bindings,
    is_declaration_imported_elsewhere,
    list_declaration_bindings,
    rename_declaring_branch,
)
from gitmeter.model.declarations import Binding, BindingSource

REFLOG_PRECISION_MS = SECOND_MS
BRANCH_CACHE_MS = 2 * SECOND_MS  # how long a client may go on recording a branch's old name


class _StampedBranch(NamedTuple):
    stamp: Stamp
    names: list[BranchName]  # since the stamp was written, oldest first


class _Rename(NamedTuple):
    parent: Binding
    names: list[BranchName]  # from the stamped name to the current one


def get_branch_names_since(stamp: Stamp, names: list[BranchName], now_ms: int) -> list[BranchName]:
    """Return those of a branch's `names` that it has had since `stamp` was written.

    The result is empty if the stamp was written for another branch, of which this is a copy.
    """
    for index, (name, start_ms, end_ms) in reversed(list(enumerate(names))):
        has_started_later = start_ms is not None and stamp.written_at_ms < start_ms <= now_ms
        has_ended_earlier = (
            end_ms is not None and end_ms + REFLOG_PRECISION_MS <= stamp.written_at_ms <= now_ms
        )
        if name == stamp.branch and not has_started_later and not has_ended_earlier:
            return names[index:]
    return []


def compute_binding_end(branch_name: BranchName, now_ms: int) -> int:
    """Return the time until which a client may have recorded `branch_name`."""
    if branch_name.end_ms is None:
        return MAX_TIMESTAMP
    return min(branch_name.end_ms + BRANCH_CACHE_MS, now_ms)


def sync_branch_bindings(
    ledger: Ledger, clone: Clone, config_values: ConfigValues, now_ms: int
) -> None:
    """Apply the renames and deletions of branches to the ledger's bindings."""
    clone_id = clone.clone_id
    open_bindings = get_open_branch_bindings(ledger, clone_id)
    keys = _load_branch_keys(ledger, clone_id, config_values)
    branches = keys.find_stamped_branches() | set(open_bindings)
    if not branches:
        return
    existing_branches = list_branches(clone.path)
    histories = read_branch_names(clone.path, branches & existing_branches)
    stamped_branches = _match_stamps(ledger, clone_id, keys, histories, now_ms)

    renames = []
    for branch, (stamp, names) in stamped_branches.items():
        declaration_id = _import_stamp(ledger, branch, keys, stamp)
        binding = open_bindings.get(branch)
        if len(names) > 1 and not (binding and binding.declaration_id == declaration_id):
            parent = _find_stamped_binding(ledger, stamp, declaration_id)
            if parent := parent or open_bindings.get(stamp.branch):
                renames.append(_Rename(parent, names))
    renamed_names = {rename.names[0].name for rename in renames}
    lost_bindings = [
        binding
        for branch, binding in open_bindings.items()
        if branch not in stamped_branches
        and not _is_stamp_overwritten(binding, keys, histories.get(branch))
    ]
    if deleted_bindings := [b for b in lost_bindings if b.name not in renamed_names]:
        renames += _find_deleted_renames(clone, deleted_bindings, existing_branches, now_ms)

    def end_binding(branch: str, latest_ms: int) -> None:
        _end_binding(ledger, clone_id, branch, histories.get(branch), latest_ms, now_ms)

    # All old names end before any new one is bound, since branches may have swapped names.
    for rename in renames:
        old_name = rename.names[0]
        end_binding(old_name.name, (old_name.end_ms or now_ms) + BRANCH_CACHE_MS)
    for binding in lost_bindings:
        end_binding(binding.name, now_ms)
    for parent, names in renames:
        for new_name in names[1:]:
            renamed_at_ms = new_name.start_ms or now_ms
            if new_name.end_ms is None:
                end_binding(new_name.name, renamed_at_ms)
            start_ms, end_ms = min(renamed_at_ms, now_ms), compute_binding_end(new_name, now_ms)
            add_inherited_binding(
                ledger, parent, BindingSource.BRANCH, new_name.name, start_ms, end_ms
            )
        rename_declaring_branch(ledger, clone_id, names[0].name, names[-1].name)


def _load_branch_keys(ledger: Ledger, clone_id: str, config_values: ConfigValues) -> BranchKeys:
    def is_declaration_stored(stamp: Stamp) -> bool:
        return find_declaration_id(ledger, clone_id, stamp.created_at_ms) is not None

    return BranchKeys(config_values, clone_id, is_declaration_stored)


def _find_stamped_binding(ledger: Ledger, stamp: Stamp, declaration_id: int) -> Binding | None:
    for binding in reversed(list_declaration_bindings(ledger, declaration_id)):
        if (binding.clone_id, binding.name) == (stamp.clone_id, stamp.branch):
            return binding
    return None


def _is_stamp_overwritten(
    binding: Binding, keys: BranchKeys, history: list[BranchName] | None
) -> bool:
    """Return True if the bound branch still exists, and has only another ledger's stamp.

    Release 0.2 replaced all of a branch's stamps with its own.
    """
    if not history or not keys.has_other_stamp(binding.name):
        return False
    return (history[-1].start_ms or 0) <= max(binding.start_ms, binding.created_at_ms)


def _find_deleted_renames(
    clone: Clone, bindings: list[Binding], existing_branches: set[str], now_ms: int
) -> list[_Rename]:
    """Return the renames of those `bindings` whose branch was renamed and then deleted."""
    head_renames = read_head_renames(clone.path)
    renames = []
    for binding in bindings:
        bound_name = BranchName(binding.name, max(binding.start_ms, binding.created_at_ms), None)
        *earlier_names, last_name = apply_renames(bound_name, head_renames)
        if not earlier_names:
            continue
        end_ms = now_ms
        if last_name.name in existing_branches:
            history = read_branch_names(clone.path, {last_name.name})[last_name.name]
            if last_name in history:  # it was not deleted: its keys were removed
                continue
            end_ms = history[-1].start_ms or now_ms
        # `compute_binding_end` adds the cache time, which applies only to a rename.
        end_ms = end_ms if end_ms == now_ms else end_ms - BRANCH_CACHE_MS
        renames.append(_Rename(binding, [*earlier_names, last_name._replace(end_ms=end_ms)]))
    return renames


def _match_stamps(
    ledger: Ledger,
    clone_id: str,
    keys: BranchKeys,
    histories: dict[str, list[BranchName]],
    now_ms: int,
) -> dict[str, _StampedBranch]:
    """Return, by current name, the branches with a stamp that was written for them."""
    intervals = list_clone_intervals(ledger, clone_id)
    first_consent_ms = min((interval.start_ms for interval in intervals), default=MAX_TIMESTAMP)
    stamped_branches = {}
    for branch, history in sorted(histories.items()):
        has_reflog = history != [BranchName(branch, None, None)]
        for stamp in keys.list_own_stamps(branch):
            names = get_branch_names_since(stamp, history, now_ms)
            is_under_old_name = stamp in keys.list_own_stamps(stamp.branch)
            if not names and not has_reflog and not is_under_old_name:
                # Only a rename removes the keys from the old name; a copy leaves them.
                names = [
                    BranchName(stamp.branch, None, now_ms),
                    BranchName(branch, stamp.written_at_ms, None),
                ]
            # A stamp from before the first consent is from a config that `forget` has erased.
            is_stored = find_declaration_id(ledger, clone_id, stamp.created_at_ms) is not None
            if names and (is_stored or stamp.written_at_ms >= first_consent_ms):
                stamped_branches[branch] = _StampedBranch(stamp, names)
    return stamped_branches


def _end_binding(
    ledger: Ledger,
    clone_id: str,
    branch: str,
    history: list[BranchName] | None,
    latest_ms: int,
    now_ms: int,
) -> None:
    """End the open binding of `branch` at `latest_ms`, or when another branch took the name.

    `history` is that of the branch that has the name now. Stored calls stay covered.
    """
    binding = get_open_branch_bindings(ledger, clone_id).get(branch)
    if binding is None:
        return
    reused_at_ms = history[-1].start_ms if history else None
    if reused_at_ms is not None and reused_at_ms > binding.created_at_ms - REFLOG_PRECISION_MS:
        latest_ms = min(latest_ms, reused_at_ms)
    end_ms = max(latest_ms, binding.created_at_ms)
    if (last_call_ms := get_last_call_ms(ledger, clone_id, branch)) is not None:
        end_ms = max(end_ms, last_call_ms + 1)
    end_branch_bindings(ledger, clone_id, branch, min(end_ms, now_ms))


def _import_stamp(ledger: Ledger, branch: str, keys: BranchKeys, stamp: Stamp) -> int:
    """Return the stamp's declaration id, storing what only the config has after a lost ledger."""
    clone_id = stamp.clone_id
    declaration_id = find_declaration_id(ledger, clone_id, stamp.created_at_ms)
    if declaration_id is None:
        task, ticket = keys.get_task_and_ticket(branch, stamp)
        declaration_id = add_declaration(ledger, clone_id, stamp.created_at_ms, task, ticket)
    elif not is_declaration_imported_elsewhere(ledger, declaration_id, clone_id):
        return declaration_id
    add_binding(
        ledger, BindingSource.BRANCH, stamp.branch, clone_id, declaration_id, stamp.start_ms
    )
    return declaration_id


def compute_config_changes(
    ledger: Ledger, clone_id: str, config_values: ConfigValues, now_ms: int
) -> ConfigValues:
    """Return the keys to write so that the config shows the open bindings and no others."""
    open_bindings = get_open_branch_bindings(ledger, clone_id)
    keys = _load_branch_keys(ledger, clone_id, config_values)
    expected: ConfigValues = {}
    for branch in sorted(keys.find_stamped_branches() | set(open_bindings)):
        expected |= keys.build_values(branch, open_bindings.get(branch), now_ms)
    return {key: values for key, values in expected.items() if values != config_values.get(key, [])}


def write_branch_keys(
    ledger: Ledger, clone: Clone, now_ms: int, timeout_seconds: float = LOCK_TIMEOUT_SECONDS
) -> None:
    edit_config(
        clone.path,
        lambda config_values: compute_config_changes(ledger, clone.clone_id, config_values, now_ms),
        timeout_seconds,
    )


def write_keys_of_clones(ledger: Ledger, clone_ids: Container[str], now_ms: int) -> None:
    """Update the keys of each of `clone_ids` that is present and in sync with the ledger.

    A failure is ignored: the ledger takes precedence, and the clone's next sync writes the keys.
    """
    for clone in list_clones(ledger):
        if clone.clone_id in clone_ids and clone.missing_since_ms is None:
            with suppress(OSError, GitmeterError):
                if compute_config_fingerprint(clone.path) == clone.config_fingerprint:
                    write_branch_keys(ledger, clone, now_ms)
