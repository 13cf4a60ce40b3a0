"""The commands that `undo` can revert, and what they declare."""

from enum import StrEnum
from typing import NamedTuple


class Declaration(NamedTuple):
    declaration_id: int
    task: str | None  # None for `task --none`
    ticket: str | None


class ActionKind(StrEnum):
    DECLARE = "declare"
    AMEND = "amend"
    REASSIGN = "reassign"


class Action(NamedTuple):
    """A run of `task` or `reassign` that `undo` can revert."""

    action_id: int
    kind: ActionKind
    created_at_ms: int
    task: str | None
    ticket: str | None
