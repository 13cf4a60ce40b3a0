"""Which clone a call was made in, at a path that has held several."""

import os
import sys
from bisect import bisect_right

from gitmeter.consent.git_evidence import GitEvidence
from gitmeter.consent.location_consents import LocationConsents
from gitmeter.consent.ownership import DirectoryOwner
from gitmeter.core.hashing import compute_digest
from gitmeter.core.timestamps import DAY_MS, MAX_TIMESTAMP, SECOND_MS, get_current_time_ms
from gitmeter.git.identity import is_mount_root
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.hook_state import list_hook_worktrees
from gitmeter.ledger.session_directories import SessionDirectory

RIVAL_EXPIRY_MS = 30 * DAY_MS  # a clone that is not seen at a path for this long has left it
RECORD_DELAY_MS = 600 * SECOND_MS  # a session's first command follows its first call
CHANGE_TIME_LAG_MS = 10  # file systems take change times from a coarse clock


def list_rivals(
    owners: list[DirectoryOwner], owner: DirectoryOwner, time_ms: int
) -> list[DirectoryOwner]:
    """Return the other repositories that may have been at the path of `owner` at `time_ms`."""
    rivals: dict[str, DirectoryOwner] = {}
    for rival in sorted(owners, key=lambda rival: (rival.seen_ms, rival.repository is not None)):
        if (
            rival.inner_location_id != owner.inner_location_id
            and (rival.root == owner.root or not (rival.root and owner.root))
            and rival.start_ms <= time_ms < min(rival.end_ms, rival.seen_ms + RIVAL_EXPIRY_MS)
        ):
            rivals[rival.inner_location_id] = rival
    return list(rivals.values())


class ConflictResolver:
    def __init__(self, ledger: Ledger, consents: LocationConsents, git: GitEvidence) -> None:
        self._ledger = ledger
        self._consents = consents
        self._git = git

    def select_candidate(
        self,
        candidates: list[DirectoryOwner],
        records: list[SessionDirectory],
        branch: str | None,
        time_ms: int,
    ) -> DirectoryOwner | None:
        """Return the candidate that evidence selects, or None. The first is the presumed owner.

        `records` are the session's hooks and commands in the candidates, oldest first.
        """
        owner, *rivals = candidates
        consent = self._consents[owner.location_id]
        if consent.is_granted_at(time_ms) and all(
            self._consents[rival.location_id].clone_id == consent.clone_id for rival in rivals
        ):
            return owner  # it has taken over the history of the others
        if _has_stayed_since(owner, rivals, time_ms):
            return owner
        recorded = self._find_recorded_candidate(candidates, records, time_ms)
        if recorded:
            return recorded
        if self._has_replaced(owner, rivals, time_ms):
            is_contradicted = (
                owner.repository
                and branch
                and self._git.is_branch_contradicted(owner.repository, branch, time_ms)
            )
            return None if is_contradicted else owner
        if not (owner.repository and branch):
            return None
        is_unique = all(r.branch_digest not in (None, compute_digest(branch)) for r in rivals)
        is_confirmed = is_unique and self._git.is_on_branch_at(owner.repository, branch, time_ms)
        return owner if is_confirmed else None

    def _has_replaced(
        self, owner: DirectoryOwner, rivals: list[DirectoryOwner], time_ms: int
    ) -> bool:
        """Whether `owner` was created after `rivals` were last seen, and none can have returned.

        An earlier clone of the same repository is taken to be deleted.
        """
        if any(owner.start_ms < rival.seen_ms for rival in rivals):
            return False
        clones = [self._consents[candidate.location_id].clone for candidate in (owner, *rivals)]
        if len({clone.repository if clone else None for clone in clones}) == 1:
            return True
        return owner.repository is None or read_displacement_ms(owner.root) <= time_ms

    def _find_recorded_candidate(
        self, candidates: list[DirectoryOwner], records: list[SessionDirectory], time_ms: int
    ) -> DirectoryOwner | None:
        """Return the candidate of the session's last record before `time_ms`, or of its first."""
        if not records:
            return None
        index = bisect_right(records, time_ms, key=lambda record: record.time_ms)
        record = records[max(index - 1, 0)]
        for candidate in candidates:
            consent = self._consents[candidate.location_id]
            if consent.clone_id == record.clone_id and consent.is_granted_at(record.time_ms):
                others = [other for other in candidates if other is not candidate]
                if not any(self._is_visit_possible(o, record.time_ms, time_ms) for o in others):
                    return candidate
        return None

    def _is_visit_possible(self, rival: DirectoryOwner, record_ms: int, call_ms: int) -> bool:
        """Whether the session may have been in `rival` at `call_ms` without a record of it."""
        if call_ms < record_ms:
            return call_ms + RECORD_DELAY_MS < record_ms or call_ms <= rival.seen_ms <= record_ms
        consent = self._consents[rival.location_id]
        if consent.is_granted_at(call_ms) and list_hook_worktrees(self._ledger, consent.clone_id):
            return False
        if record_ms < rival.previous_seen_ms:  # the start of that earlier stay is not kept
            return True
        return record_ms < rival.start_ms or record_ms < rival.arrived_ms <= call_ms


def _has_stayed_since(owner: DirectoryOwner, rivals: list[DirectoryOwner], time_ms: int) -> bool:
    """Whether the file system shows that the worktree has been at its path since `time_ms`.

    Renaming a directory sets its change time. Mounting it or replacing its parent does not.
    """
    if sys.platform == "win32" or not (owner.repository and owner.root):
        return False
    if any(r.root != owner.root or r.parent_digest != owner.parent_digest for r in rivals):
        return False
    try:
        changed_ms = os.stat(owner.root).st_ctime_ns // 1_000_000 + CHANGE_TIME_LAG_MS
    except OSError:
        return False
    return changed_ms <= time_ms <= get_current_time_ms() and not is_mount_root(owner.root)


def read_displacement_ms(root: str) -> int:
    """Return until when another directory may have been at `root` unseen, or 0 if nothing shows it.

    Renaming a directory sets its change time, but not its modification time.
    """
    try:
        stat = os.stat(root)
    except OSError:
        return 0
    if is_mount_root(root):
        return MAX_TIMESTAMP
    return stat.st_ctime_ns // 1_000_000 if stat.st_ctime_ns > stat.st_mtime_ns else 0
