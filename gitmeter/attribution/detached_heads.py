"""The binding of a detached HEAD: it ends at the next branch, and new branches inherit it."""

import re

from gitmeter.attribution.branch_sync import compute_binding_end, write_branch_keys
from gitmeter.core.timestamps import MAX_TIMESTAMP, SECOND_MS, get_current_time_ms
from gitmeter.git.reflog import (
    BranchName,
    Checkout,
    ReflogEntry,
    apply_renames,
    find_creation_entry,
    list_worktrees,
    parse_branch_names,
    parse_head_timeline,
    read_head_entries,
    read_head_renames,
    read_reflogs,
)
from gitmeter.git.repository import (
    HEADS_PREFIX,
    Repository,
    get_current_branch,
    get_worktree_id,
    list_branches,
)
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.declarations import (
    add_inherited_binding,
    end_branch_bindings,
    get_open_detached_bindings,
    get_reflog_offset,
    list_branch_bindings,
)
from gitmeter.model.declarations import Binding, BindingSource, get_head_name

_CREATED_FROM_HEAD_PATTERN = r"branch: Created from (HEAD|@|[0-9a-f]{7,64})"


def get_detached_head_name(repository: Repository) -> str:
    return get_head_name(None, get_worktree_id(repository))


def count_recent_reflog_entries(repository: Repository, now_ms: int) -> int:
    """Return the `reflog_offset` of a binding that starts at `now_ms`."""
    return _count_entries_since(read_head_entries(repository), now_ms)


def _count_entries_since(entries: list[ReflogEntry], time_ms: int) -> int:
    return sum(entry.time_ms + SECOND_MS > time_ms for entry in entries)


def sync_detached_bindings(ledger: Ledger, clone: Clone) -> None:
    """End the binding of each detached HEAD that has checked out a branch or was removed."""
    worktrees = {get_detached_head_name(w): w for w in list_worktrees(clone.path)}
    for name, binding in get_open_detached_bindings(ledger, clone.clone_id).items():
        now_ms = get_current_time_ms()
        end_ms, inheritors = now_ms, []
        if worktree := worktrees.get(name):
            history = _DetachedHistory(
                worktree, binding, get_reflog_offset(ledger, binding.binding_id)
            )
            end_ms = history.find_end(now_ms)
            if end_ms == MAX_TIMESTAMP:
                continue
            inheritors = history.list_created_branches(now_ms)
        with Transaction(ledger):
            if get_open_detached_bindings(ledger, clone.clone_id).get(name) == binding:
                end_branch_bindings(ledger, clone.clone_id, name, max(end_ms, binding.start_ms))
                for branch_name in inheritors:
                    _bind_created_branch(ledger, binding, branch_name, now_ms)
                if inheritors:
                    write_branch_keys(ledger, clone, now_ms)


def _bind_created_branch(
    ledger: Ledger, parent: Binding, branch_name: BranchName, now_ms: int
) -> None:
    start_ms = min(branch_name.start_ms or now_ms, now_ms)
    bindings = list_branch_bindings(ledger, parent.clone_id, branch_name.name)
    if not any(binding.end_ms == MAX_TIMESTAMP for binding in bindings):
        end_ms = compute_binding_end(branch_name, now_ms)
        add_inherited_binding(
            ledger, parent, BindingSource.BRANCH, branch_name.name, start_ms, end_ms
        )


class _DetachedHistory:
    """What a worktree's HEAD has done since `binding` began."""

    def __init__(self, worktree: Repository, binding: Binding, reflog_offset: int) -> None:
        self._worktree = worktree
        self._start_ms = binding.start_ms
        entries = read_head_entries(worktree)
        if entries and entries[-1].time_ms > binding.start_ms:
            reflog_offset = 0  # it counted entries of a reflog that has since been replaced
        later_count = max(0, _count_entries_since(entries, binding.start_ms) - reflog_offset)
        self._later_entries, self._earlier_entries = entries[:later_count], entries[later_count:]
        self._branch = get_current_branch(worktree)
        checkouts = parse_head_timeline(self._branch, self._later_entries)[1:]
        index = next((i for i, c in enumerate(checkouts) if c.branch), len(checkouts))
        self._checkouts: list[Checkout] = checkouts[index:]  # from the first branch on

    def find_end(self, now_ms: int) -> int:
        """Return when the binding ended, or MAX_TIMESTAMP if HEAD has stayed detached."""
        if self._later_entries and not self._earlier_entries:  # a new worktree of the same name
            return min(self._later_entries[-1].time_ms, now_ms)
        if not self._checkouts:
            return now_ms if self._branch else MAX_TIMESTAMP
        # The checkout was at some time in its second, in which HEAD may have been detached again.
        end_ms = self._checkouts[0].time_ms + SECOND_MS
        return min(end_ms, now_ms, *(c.time_ms for c in self._checkouts if c.branch is None))

    def list_created_branches(self, now_ms: int) -> list[BranchName]:
        """Return every name of the branches that were created from the detached HEAD."""
        if not self._checkouts or not self._earlier_entries:
            return []
        first_checkout = self._checkouts[0]
        entries = [self._earlier_entries[0], *reversed(self._later_entries)]
        exit_index = next(
            (i for i, e in enumerate(entries) if i and _is_checkout_of(e, first_checkout.branch)),
            len(entries),
        )
        commit_ids = {entry.commit_id for entry in entries[:exit_index]}
        git_directory = self._worktree.git_directory
        branches = list_branches(git_directory)
        reflogs = read_reflogs(git_directory, ["HEAD", *(HEADS_PREFIX + b for b in branches)])
        created_names, all_names = [], set()
        for branch in sorted(branches):
            branch_entries = reflogs.get(HEADS_PREFIX + branch, [])
            names = parse_branch_names(branch, branch_entries)
            all_names |= {name.name for name in names}
            creation = find_creation_entry(branch_entries)
            if (
                creation
                and creation.commit_id in commit_ids
                and self._start_ms - SECOND_MS < creation.time_ms <= first_checkout.time_ms
                and re.fullmatch(_CREATED_FROM_HEAD_PATTERN, creation.message)
                and not self._is_visited_earlier(names[0].name, creation.time_ms)
                and not self._is_created_after_end(names[0].name, creation.time_ms)
            ):
                created_names += names
        # A branch that has since been deleted left only its checkout, which kept the commit.
        name = first_checkout.branch or ""
        if (
            name not in all_names
            and exit_index < len(entries)
            and entries[exit_index].commit_id == entries[exit_index - 1].commit_id
            and not self._is_visited_earlier(name, 0)
        ):
            first_name = BranchName(name, first_checkout.time_ms, None)
            names = apply_renames(first_name, read_head_renames(self._worktree.common_directory))
            created_names += [*names[:-1], names[-1]._replace(end_ms=now_ms)]
        return created_names

    def _is_created_after_end(self, branch: str, created_at_ms: int) -> bool:
        """Return True if `branch` was first checked out in its first second, from elsewhere."""
        first, *later = self._checkouts
        return first.branch != branch and any(
            checkout.target == branch and checkout.time_ms == created_at_ms for checkout in later
        )

    def _is_visited_earlier(self, branch: str, since_ms: int) -> bool:
        """Return True if HEAD left `branch` between `since_ms` and the start of the binding."""
        prefix = f"checkout: moving from {branch} to "
        return any(
            entry.time_ms >= since_ms and entry.message.startswith(prefix)
            for entry in self._earlier_entries
        )


def _is_checkout_of(entry: ReflogEntry, branch: str | None) -> bool:
    return entry.message.startswith("checkout: ") and entry.message.endswith(f" to {branch}")
