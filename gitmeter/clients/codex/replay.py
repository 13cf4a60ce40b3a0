"""Telling a fork's own lines from those that it replays from its ancestors.

A replay follows the fork's first line, in one burst and with new timestamps. Counting it would
count calls twice, and would store calls that were made before consent.
"""

from datetime import datetime

from msgspec import Struct

from gitmeter.clients.codex.schema import Payload
from gitmeter.clients.jsonl.records import convert_to_epoch_ms
from gitmeter.core.timestamps import SECOND_MS

MAX_REPLAY_GAP_MS = SECOND_MS  # between two replayed lines; a model takes longer to respond


def get_uuid_time_ms(text: str) -> int | None:
    """Return the creation time in a UUIDv7, or None if `text` is not one."""
    if text[14:15] != "7":
        return None
    try:
        return int(text[:8] + text[9:13], 16)
    except ValueError:
        return None


class ReplayTracker(Struct, omit_defaults=True):
    """Decides for each line of a thread whether it is inherited."""

    thread_id: str = ""
    created_ms: int = 0
    is_fork: bool = False
    is_inherited: bool = False
    is_undecided: bool = False  # in a fork whose own work has not certainly begun
    is_older_turn: bool = False  # the current turn is known to have begun before the fork
    last_line_ms: int = 0
    is_after_pause: bool = False  # of the current line

    def track_metadata(self, metadata: Payload, timestamp: datetime | None) -> None:
        """Apply a `session_meta` line: the thread's own, or a replayed one of an ancestor."""
        time_ms = convert_to_epoch_ms(timestamp) if timestamp else 0
        if not self.thread_id:
            self.thread_id = metadata.id or ""
            self.created_ms = get_uuid_time_ms(self.thread_id) or time_ms
            self.is_fork = self.is_undecided = bool(metadata.forked_from_id)
            self.is_inherited = self.is_fork and metadata.history_base is None
        elif metadata.id != self.thread_id and (self.is_undecided or not self.is_fork):
            self.is_fork = self.is_undecided = self.is_inherited = True
        self.last_line_ms = max(self.last_line_ms, time_ms)

    def track_line(self, timestamp: datetime | None) -> None:
        """While `is_undecided`, end the replay at a pause, unless the turn is older."""
        time_ms = convert_to_epoch_ms(timestamp) if timestamp else 0
        self.is_after_pause = time_ms - self.last_line_ms > MAX_REPLAY_GAP_MS
        self.last_line_ms = max(self.last_line_ms, time_ms)
        if self.is_after_pause and not self.is_older_turn:
            self.is_inherited = False

    def start_turn(self, turn_id: str, started_at: float | None = None) -> None:
        """Judge a turn by its id, else by `started_at` in epoch seconds, else by a pause."""
        if not self.is_fork:
            return
        age = None
        if (turn_ms := get_uuid_time_ms(turn_id)) is not None:
            age = self.created_ms - turn_ms
        elif started_at:  # an equal second decides nothing
            age = self.created_ms // SECOND_MS - int(started_at) or None
        self.is_older_turn = age is not None and age > 0
        if self.is_older_turn:
            self.is_inherited = True
        elif age is not None or not self.is_undecided:
            self.is_inherited = self.is_undecided = False
        elif self.is_after_pause:
            self.is_inherited = False

    def is_inherited_record(self, record: Payload) -> bool:
        """Judge a fork's usage record, which names its own turn and thread."""
        if (turn_ms := get_uuid_time_ms(record.turn_id or "")) is not None:
            return turn_ms < self.created_ms
        return record.thread_id != self.thread_id if record.thread_id else self.is_inherited
