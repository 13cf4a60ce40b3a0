"""The task of a call, with its source or the reason that it has none."""

from enum import StrEnum
from typing import NamedTuple

from gitmeter.model.declarations import BindingSource


class UnattributedReason(StrEnum):
    NO_BINDING = "no-binding"
    DECLARED_NONE = "declared-none"


class Attribution(NamedTuple):
    task: str | None
    ticket: str | None
    reason: str | None  # set exactly if there is no task
    source: str | None


UNATTRIBUTED = Attribution(None, None, UnattributedReason.NO_BINDING, None)


def build_attribution(task: str | None, ticket: str | None, source: BindingSource) -> Attribution:
    reason = UnattributedReason.DECLARED_NONE if task is None else None
    return Attribution(task, ticket, reason, source)
