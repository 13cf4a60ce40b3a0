"""Why calls cost what they did. Amounts are in picodollars, and None if the calls have no price."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct


class CostParts(NamedTuple):
    """These add up to the cost. The field names are those of the JSON."""

    output: int | None
    context_replay: int | None
    cache_rewrite: int | None
    new_context: int | None
    other: int | None


class MissCause(StrEnum):
    """In order of precedence."""

    COMPACTION = "compaction"
    MODEL_SWITCH = "model-switch"
    IDLE = "idle"
    PREFIX_CHANGE = "prefix-change"


class CacheMiss(Struct, gc=False):
    session_id: str
    time_ms: int
    tokens: int
    cost: int  # 0 if unpriced
    extra_cost: int | None  # over the price of reading `tokens` from the cache
    cause: MissCause


class ToolCost(Struct, gc=False):
    name: str
    call_count: int = 0
    error_count: int = 0
    context_tokens: float = 0  # these two are estimates
    carry_cost: float = 0


class ContextSample(NamedTuple):
    time_ms: int
    tokens: int


class Explanation(NamedTuple):
    parts: CostParts
    cache_misses: list[CacheMiss]  # in time order
    tools: list[ToolCost]  # the costliest first
    peak_context: int | None
    chart_session_id: str | None  # the costliest session that has a known context size
    context_samples: list[ContextSample]  # one for each call of its main thread, in time order
