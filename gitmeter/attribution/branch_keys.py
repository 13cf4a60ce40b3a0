"""The config keys of a branch binding: `meterTask`, `meterTicket` and `meterStamp`.

A clone that is mounted in a host and a container has two ledgers. Each owns one stamp per branch,
which holds its task and ticket, and `meterTask` and `meterTicket` show the latest to be written.
"""

import re
from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote, unquote

from gitmeter.core.paths import KEY_FILENAME, get_data_path
from gitmeter.git.config import ConfigValues
from gitmeter.model.declarations import Binding

TASK_VARIABLE = "metertask"
TICKET_VARIABLE = "meterticket"
STAMP_VARIABLE = "meterstamp"
_BRANCH_KEY_PATTERN = r"branch\.(.+)\.meter(?:task|ticket|stamp)"
_STAMP_PATTERN = (
    r"(?P<clone_id>\w+) (?P<created>\d{1,18}) (?P<start>\d{1,18}) (?P<written>\d{1,18}) "
    r"(?:(?P<owner_id>\w+):(?P<task>[^ :]*):(?P<ticket>[^ :]*) )?(?P<branch>.+)"
)


class Stamp(NamedTuple):
    """Which binding the keys stand for, and when and on which branch they were written."""

    clone_id: str
    created_at_ms: int  # of the declaration, which it identifies
    start_ms: int
    written_at_ms: int
    branch: str
    # Release 0.2 wrote none of the following.
    owner_id: str | None = None  # the result of `read_owner_id`
    task: str | None = None
    ticket: str | None = None


def read_owner_id() -> str:
    """Return a digest of the user's key, which differs between data directories."""
    try:
        with open(get_data_path(KEY_FILENAME), "rb") as file:
            return sha256(b"branch stamp " + file.read().strip()).hexdigest()[:12]
    except OSError:
        return "unknown"


def _format_key(branch: str, variable: str) -> str:
    return f"branch.{branch}.{variable}"


def _format_stamp(stamp: Stamp) -> str:
    times = f"{stamp.created_at_ms} {stamp.start_ms} {stamp.written_at_ms}"
    declaration = f"{stamp.owner_id}:{quote(stamp.task or '')}:{quote(stamp.ticket or '')}"
    return f"{stamp.clone_id} {times} {declaration} {stamp.branch}"


def _parse_stamp(value: str) -> Stamp | None:
    match = re.fullmatch(_STAMP_PATTERN, value)
    if match is None:
        return None
    return Stamp(
        clone_id=match["clone_id"],
        created_at_ms=int(match["created"]),
        start_ms=int(match["start"]),
        written_at_ms=int(match["written"]),
        branch=match["branch"],
        owner_id=match["owner_id"],
        task=unquote(match["task"] or "") or None,
        ticket=unquote(match["ticket"] or "") or None,
    )


class BranchKeys:
    """The branch keys in `config_values`, as this ledger's clone `clone_id` sees them.

    `is_declaration_stored` recognizes this ledger's stamps after the user's key was replaced.
    """

    def __init__(
        self,
        config_values: ConfigValues,
        clone_id: str,
        is_declaration_stored: Callable[[Stamp], bool] = lambda stamp: False,
    ) -> None:
        self._config_values = config_values
        self._clone_id = clone_id
        self._is_declaration_stored = is_declaration_stored
        self._owner_id = read_owner_id()

    def _list_stamps(self, branch: str) -> list[Stamp]:
        values = self._config_values.get(_format_key(branch, STAMP_VARIABLE), [])
        return [stamp for stamp in map(_parse_stamp, values) if stamp]

    def _has_task_key(self, branch: str) -> bool:
        return _format_key(branch, TASK_VARIABLE) in self._config_values

    def _is_own_stamp(self, stamp: Stamp) -> bool:
        return stamp.clone_id == self._clone_id and (
            stamp.owner_id in (None, self._owner_id) or self._is_declaration_stored(stamp)
        )

    def list_own_stamps(self, branch: str) -> list[Stamp]:
        """Return this ledger's valid stamps under `branch`. They are void without the task key."""
        stamps = self._list_stamps(branch) if self._has_task_key(branch) else []
        return list(filter(self._is_own_stamp, stamps))

    def has_other_stamp(self, branch: str) -> bool:
        """Return True if the keys under `branch` were written for it, but not by this ledger."""
        return self._has_task_key(branch) and any(
            stamp.branch == branch and not self._is_own_stamp(stamp)
            for stamp in self._list_stamps(branch)
        )

    def find_stamped_branches(self) -> set[str]:
        """Return the branches with a stamp of this ledger. Other keys are ignored and preserved."""
        branches = _list_branches_with_keys(self._config_values)
        return {b for b in branches if any(map(self._is_own_stamp, self._list_stamps(b)))}

    def get_task_and_ticket(self, branch: str, stamp: Stamp) -> tuple[str | None, str | None]:
        if stamp.owner_id:
            return stamp.task, stamp.ticket
        return self._get_value(branch, TASK_VARIABLE), self._get_value(branch, TICKET_VARIABLE)

    def _get_value(self, branch: str, variable: str) -> str | None:
        return self._config_values.get(_format_key(branch, variable), [""])[-1] or None

    def build_values(self, branch: str, binding: Binding | None, now_ms: int) -> ConfigValues:
        """Return the keys that show `binding`, or none, and the stamps of other ledgers."""
        existing_stamps = self._list_stamps(branch) if self._has_task_key(branch) else []
        stamps = [
            stamp
            for stamp in existing_stamps
            if stamp.owner_id not in (None, self._owner_id) and not self._is_own_stamp(stamp)
        ]
        if binding:
            stamps.append(self._select_stamp(binding, now_ms))
        stamps.sort(key=lambda stamp: (stamp.written_at_ms, stamp.owner_id))
        latest = stamps[-1] if stamps else None
        # Git may reorder the values of a key, which must not count as a change.
        stamp_key = _format_key(branch, STAMP_VARIABLE)
        stamp_values = list(map(_format_stamp, stamps))
        if sorted(stamp_values) == sorted(self._config_values.get(stamp_key, [])):
            stamp_values = self._config_values.get(stamp_key, [])
        return {
            _format_key(branch, TASK_VARIABLE): [latest.task or ""] if latest else [],
            _format_key(branch, TICKET_VARIABLE): [latest.ticket]
            if latest and latest.ticket
            else [],
            stamp_key: stamp_values,
        }

    def _select_stamp(self, binding: Binding, now_ms: int) -> Stamp:
        """Return the stamp of `binding`, with the time at which it was first written."""
        stamp = Stamp(
            clone_id=binding.clone_id,
            created_at_ms=binding.created_at_ms,
            start_ms=binding.start_ms,
            written_at_ms=now_ms,
            branch=binding.name,
            owner_id=self._owner_id,
            task=binding.task,
            ticket=binding.ticket,
        )
        for existing in self.list_own_stamps(binding.name):
            is_same_binding = (
                existing.created_at_ms == stamp.created_at_ms
                and existing.start_ms == stamp.start_ms
                and existing.branch == stamp.branch
            )
            if is_same_binding:
                return stamp._replace(written_at_ms=existing.written_at_ms)
        return stamp


def _list_branches_with_keys(config_values: ConfigValues) -> set[str]:
    return {match[1] for key in config_values if (match := re.fullmatch(_BRANCH_KEY_PATTERN, key))}


def build_branch_key_deletions(config_values: ConfigValues) -> ConfigValues:
    """Return the changes that erase all branch keys, except those of another data directory."""
    keys = BranchKeys(config_values, clone_id="")
    changes: ConfigValues = {}
    for branch in _list_branches_with_keys(config_values):
        changes |= keys.build_values(branch, None, now_ms=0)
    return changes
