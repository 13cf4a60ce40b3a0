"""The values of the `agent` axis."""

from enum import StrEnum


class AgentKind(StrEnum):
    MAIN = "main"
    SUBAGENT = "subagent"
    ADVISOR = "advisor"
    COMPACTION = "compaction"
    OVERHEAD = "overhead"  # billed work that only a session's cumulative usage shows

    @property
    def is_itemized(self) -> bool:
        """Whether each record is one billed call, which has a key and counts in `calls`."""
        return self is not AgentKind.OVERHEAD
