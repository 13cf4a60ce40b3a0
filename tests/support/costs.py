"""Calls whose cost in dollars equals their price per million tokens."""

from typing import NamedTuple

MILLION = 1_000_000


class ReportedCost(NamedTuple):
    cost_usd: float | None
    unpriced_count: int = 0


def append_million_token_call(sandbox, cwd, input_count=0, **fields):
    """Append a call with a million output tokens and `input_count` input tokens."""
    return sandbox.append_call(cwd, output=MILLION, usage={"input_tokens": input_count}, **fields)


def get_reported_cost(sandbox):
    totals = sandbox.run_json("report")["totals"]
    return ReportedCost(totals["cost_usd"], totals["unpriced"])
