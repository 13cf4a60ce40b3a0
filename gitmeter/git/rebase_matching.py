"""Pairing the commits before a rebase with those after it. Reflogs name only the latter."""

import re
from collections import deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

from gitmeter.git.process import run_git
from gitmeter.git.revisions import format_commits, list_commits_between

_FOLD_ACTIONS = ("fixup", "squash")
_AUTOSQUASH_PATTERN = r"(?:(?:fixup|squash|amend)! )+(.+)"


class RebaseStep(NamedTuple):
    action: str  # of the todo list, or the git command that ran during a stop
    hash: str


class _CommitDetail(NamedTuple):
    hash: str
    parents: str
    authorship: str  # the author and the author date, which a rebase keeps
    subject: str
    message: str


class _Amendment(NamedTuple):
    """A step that replaced the commit before it, and may have folded an old commit into it."""

    action: str
    previous_hash: str
    commit: _CommitDetail
    pick_hash: str  # the first commit in this chain of amendments


def match_rebased_commits(
    git_directory: str, base: str, old_tip: str, new_tip: str, steps: list[RebaseStep] | None
) -> list[tuple[str, str]]:
    """Return old hashes with their new ones. A hash is new before it is old.

    `steps` is None if only the result is known. A commit that was dropped is in no pair.
    """
    old_hashes = list_commits_between(git_directory, base, old_tip)
    if not old_hashes and not steps:
        return []
    has_steps = steps is not None
    if steps is None:
        steps = [RebaseStep("pick", h) for h in list_commits_between(git_directory, base, new_tip)]
    details = _read_details(git_directory, {base, *old_hashes, *(step.hash for step in steps)})
    unmatched = {h: details[h] for h in old_hashes if h in details}
    picks, amendments = _classify_steps(base, steps, details, unmatched)
    new_hashes = _match_picks(picks, unmatched)
    if has_steps:
        old_hashes_by_pick = {new_hash: old_hash for old_hash, new_hash in new_hashes.items()}
        indexes = {old_hash: index for index, old_hash in enumerate(old_hashes)}
        indexes |= {new: indexes[old] for new, old in old_hashes_by_pick.items()}
        new_hashes |= _match_folds(git_directory, amendments, unmatched, indexes)
    else:
        for old in unmatched.values():
            if target := next((pick for pick in picks if _is_named_by(old, pick)), None):
                new_hashes[old.hash] = target.hash
    return [*new_hashes.items(), *((a.previous_hash, a.commit.hash) for a in amendments)]


def _read_details(git_directory: str, hashes: set[str]) -> dict[str, _CommitDetail]:
    texts = format_commits(git_directory, hashes, "%P%n%ae %at%n%s%n%B")
    return {h: _CommitDetail(h, *text.split("\n", 3)) for h, text in texts.items()}


def _classify_steps(
    base: str,
    steps: list[RebaseStep],
    details: dict[str, _CommitDetail],
    unmatched: dict[str, _CommitDetail],
) -> tuple[list[_CommitDetail], list[_Amendment]]:
    """Return the new commits and the amendments. Remove unchanged commits from `unmatched`."""
    picks, amendments = [], []
    previous, previous_action, pick_hash = details.get(base), "start", base
    for action, commit_hash in steps:
        commit = details.get(commit_hash)
        # After `git reset HEAD~` at a stop, the next commit replaces the one that was reset.
        if commit is None or commit == previous or action == "unstage":
            continue
        if unmatched.pop(commit_hash, None) or action in ("reset", "checkout"):
            pick_hash = commit_hash
        elif action not in ("pick", "merge") and previous and commit.parents == previous.parents:
            is_edit = action == "continue" and previous_action == "edit"
            amendments.append(
                _Amendment("edit" if is_edit else action, previous.hash, commit, pick_hash)
            )
        else:
            picks.append(commit)
            pick_hash = commit_hash
        previous, previous_action = commit, action
    return picks, amendments


def _match_picks(picks: list[_CommitDetail], unmatched: dict[str, _CommitDetail]) -> dict[str, str]:
    """Return new hashes by old hash, and remove those from `unmatched`."""
    key_getters: list[Callable[[_CommitDetail], Hashable]] = [
        lambda commit: (commit.authorship, commit.subject),
        lambda commit: commit.subject,  # `git commit` after a conflict resets the author
        lambda commit: commit.authorship,  # the message was edited
    ]
    new_hashes: dict[str, str] = {}
    for get_key in key_getters:
        candidates: dict[Hashable, deque[str]] = {}
        for old in unmatched.values():
            candidates.setdefault(get_key(old), deque()).append(old.hash)
        matched_picks = set(new_hashes.values())
        for pick in picks:
            if pick.hash not in matched_picks and (old_hashes := candidates.get(get_key(pick))):
                new_hashes[unmatched.pop(old_hashes.popleft()).hash] = pick.hash
    return new_hashes


def _match_folds(
    git_directory: str,
    amendments: list[_Amendment],
    unmatched: dict[str, _CommitDetail],
    indexes: dict[str, int],
) -> dict[str, str]:
    """Return, for the old commits that a fixup or squash folded, the commit that it made.

    The evidence is, in order: an equal patch, the message, a similar patch, and proximity to the
    target in the old history, by `indexes`. A fold that had a conflict is logged as "continue".
    """
    folds = [a for a in amendments if a.action in (*_FOLD_ACTIONS, "continue")]
    if not (folds and unmatched):
        return {}
    comparisons = [*unmatched, *(f"{fold.commit.hash} {fold.previous_hash}" for fold in folds)]
    patches = _read_patches(git_directory, comparisons)
    candidates = []
    for fold in folds:
        fold_patch = patches.get(fold.commit.hash, set())
        for old in unmatched.values():
            patch = patches.get(old.hash, set())
            similarity = len(patch & fold_patch) / (len(patch | fold_patch) or 1)
            is_named = _is_named_by(old, fold.commit)
            if fold.action in _FOLD_ACTIONS or is_named or similarity:
                distance = indexes[old.hash] - indexes.get(fold.pick_hash, -1)
                rank = patch != fold_patch, not is_named, -similarity, distance < 0, abs(distance)
                candidates.append((rank, old.hash, fold.commit.hash))
    new_hashes: dict[str, str] = {}
    matched_folds = set()
    for _, old_hash, new_hash in sorted(candidates, key=lambda candidate: candidate[0]):
        if old_hash not in new_hashes and new_hash not in matched_folds:
            new_hashes[old_hash] = new_hash
            matched_folds.add(new_hash)
    return new_hashes


def _is_named_by(old: _CommitDetail, new: _CommitDetail) -> bool:
    """Return True if `old` is an autosquash commit for `new`, or was squashed into its message."""
    lines = new.message.splitlines()
    if autosquash := re.fullmatch(_AUTOSQUASH_PATTERN, old.subject):
        return any(line.startswith(autosquash[1]) for line in lines)
    return bool(old.subject) and old.subject in lines[1:]


def _read_patches(git_directory: str, comparisons: list[str]) -> dict[str, set[str]]:
    """Return the changed lines and paths by commit, for each "COMMIT [PARENT]"."""
    result = run_git(
        *("--git-dir", git_directory, "diff-tree", "--stdin", "--always", "--root", "--unified=0"),
        stdin="".join(f"{comparison}\n" for comparison in comparisons).encode(),
    )
    hashes = {comparison.partition(" ")[0] for comparison in comparisons}
    patches: dict[str, set[str]] = {}
    patch: set[str] = set()
    for line in result.stdout.decode(errors="replace").split("\n"):
        if line in hashes:
            patch = patches.setdefault(line, set())
        elif line.startswith(("+", "-", "diff ")) and not line.startswith(("+++ ", "--- ")):
            patch.add(line)
    return patches
