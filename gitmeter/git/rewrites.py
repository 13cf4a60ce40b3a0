"""Which commit replaced which, from the amends, rebases and resets in reflogs."""

import os
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto

from msgspec import Struct

from gitmeter.git.commit_events import NamedReflogs, NamedUpdate
from gitmeter.git.rebase_matching import RebaseStep, match_rebased_commits
from gitmeter.git.ref_updates import RefUpdate
from gitmeter.git.revisions import list_commits_between
from gitmeter.model.commits import Rewrite

# "rebase (pick): ", "rebase -i (start): " or "pull --rebase https://host/x (finish): "
_REBASE_ACTION_PATTERN = re.compile(r"(?:rebase|pull)(?:(?!: ).)*? \((\w+)\):")
_RESET_PREFIXES = ("reset: moving to", "branch: Reset to")


class _Kind(Enum):
    AMEND = auto()
    REBASE = auto()
    RESET = auto()
    SOFT_SQUASH = auto()  # `git reset --soft BASE`, then a commit of the same tree


class _Operation(Struct):
    kind: _Kind
    time_ms: int
    old_tip: str
    new_tip: str
    base: str = ""
    steps: list[RebaseStep] | None = None  # None if no HEAD reflog shows the rebase


def find_new_rewrites(
    common_directory: str,
    reflogs: NamedReflogs,
    known_rewrites: list[Rewrite],
    is_time_covered: Callable[[int], bool],
) -> list[Rewrite]:
    """Return the rewrites of the operations that `known_rewrites` lacks, in order.

    An operation is known by a rewrite to its new tip, which is from that tip if there is no other.
    """
    known = {(rewrite.time_ms, rewrite.new_hash) for rewrite in known_rewrites}
    replaced_hashes = {r.old_hash for r in known_rewrites if r.old_hash != r.new_hash}
    rewrites = []
    for operation in _list_operations(reflogs):
        time_ms, new_tip = operation.time_ms, operation.new_tip
        is_plain_reset = operation.kind is _Kind.RESET and new_tip not in replaced_hashes
        if is_plain_reset or (time_ms, new_tip) in known or not is_time_covered(time_ms):
            continue
        pairs = _match_commits(common_directory, operation, replaced_hashes)
        rewrites += [Rewrite(time_ms, old_hash, new_hash) for old_hash, new_hash in pairs]
        if all(new_hash != new_tip for _, new_hash in pairs):
            rewrites.append(Rewrite(time_ms, new_tip, new_tip))
        replaced_hashes.update(old_hash for old_hash, new_hash in pairs if old_hash != new_hash)
    return rewrites


def _match_commits(
    git_directory: str, operation: _Operation, replaced_hashes: set[str]
) -> list[tuple[str, str]]:
    """Return each old hash with its new one."""
    old_tip, new_tip, base = operation.old_tip, operation.new_tip, operation.base
    match operation.kind:
        case _Kind.AMEND:
            return [(old_tip, new_tip)]
        case _Kind.REBASE:
            return match_rebased_commits(git_directory, base, old_tip, new_tip, operation.steps)
        case _Kind.SOFT_SQUASH:
            return [(old, new_tip) for old in list_commits_between(git_directory, base, old_tip)]
        case _Kind.RESET:  # it undoes a rewrite, so the commits that it restores are current again
            restored_hashes = list_commits_between(git_directory, old_tip, new_tip)
            return [(old, old) for old in restored_hashes if old in replaced_hashes]


def _list_operations(reflogs: NamedReflogs) -> list[_Operation]:
    """Return each operation once, in time order."""
    operations = {}
    for worktree, log in reflogs.by_worktree.items():
        is_rebasing = any(
            os.path.isdir(os.path.join(worktree.git_directory, name))
            for name in ("rebase-merge", "rebase-apply")
        )
        for operation in _parse_reflog(log, is_rebasing):
            operations[operation.kind, operation.time_ms, operation.new_tip] = operation
    for log in reflogs.by_branch:
        for operation in _parse_reflog(log, is_rebasing=False):
            key = operation.kind, operation.time_ms, operation.new_tip
            operations.setdefault(key, operation).old_tip = operation.old_tip
    return sorted(operations.values(), key=lambda operation: operation.time_ms)


def _get_rebase_action(update: RefUpdate) -> str | None:
    match = _REBASE_ACTION_PATTERN.match(update.message)
    return match[1] if match else None


def _parse_reflog(log: list[NamedUpdate], is_rebasing: bool) -> Iterator[_Operation]:
    tips: dict[str | None, str] = {}  # `git rebase A B` does not start from B's tip
    before_reset: RefUpdate | None = None
    index = 1
    while index < len(log):
        (previous, previous_branch), (update, branch) = log[index - 1], log[index]
        tips[previous_branch] = previous.hash
        action = _get_rebase_action(update)
        if action == "start":
            end_index = _find_rebase_end(log, index, is_rebasing)
            if end_index is None:
                return
            last = log[end_index].update
            if _get_rebase_action(last) != "abort":
                old_tip = tips.get(branch, previous.hash) if branch else previous.hash
                steps = [_build_step(entry.update) for entry in log[index + 1 : end_index + 1]]
                yield _Operation(_Kind.REBASE, last.time_ms, old_tip, last.hash, update.hash, steps)
            index = end_index
        elif action == "finish" and " onto " in update.message:  # in the branch's own reflog
            base = update.message.rpartition(" ")[2]
            yield _Operation(_Kind.REBASE, update.time_ms, previous.hash, update.hash, base)
        elif update.message.startswith("commit (amend):") and update.parents == previous.parents:
            yield _Operation(_Kind.AMEND, update.time_ms, previous.hash, update.hash)
        elif before_reset and _is_soft_squash(before_reset, previous, update):
            old_tip = before_reset.hash
            yield _Operation(_Kind.SOFT_SQUASH, update.time_ms, old_tip, update.hash, previous.hash)
        if update.message.startswith(_RESET_PREFIXES):
            before_reset = before_reset or previous
            if update.hash != previous.hash:
                yield _Operation(_Kind.RESET, update.time_ms, previous.hash, update.hash)
        else:
            before_reset = None
        index += 1


def _is_soft_squash(before_reset: RefUpdate, reset: RefUpdate, update: RefUpdate) -> bool:
    return update.message.startswith("commit:") and before_reset.tree == update.tree != reset.tree


def _find_rebase_end(log: list[NamedUpdate], start_index: int, is_rebasing: bool) -> int | None:
    """Return the index of the rebase's last entry, or None while it is in progress.

    A rebase of a detached HEAD, like one that was quit, has no entry for its end.
    """
    last_index = start_index
    for index in range(start_index + 1, len(log)):
        update = log[index].update
        action = _get_rebase_action(update)
        if action in ("finish", "abort"):
            return index
        if action == "start":
            return last_index
        if action or update.message.startswith("rebase"):
            last_index = index
    return None if is_rebasing else last_index


def _build_step(update: RefUpdate) -> RebaseStep:
    action = _get_rebase_action(update) or re.split("[ :]", update.message, maxsplit=1)[0]
    return RebaseStep("unstage" if update.message.startswith("reset:") else action, update.hash)
