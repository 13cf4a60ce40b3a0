"""`explain`: what a cost is made of, from the ledger alone."""

from gitmeter.ledger.connection import Ledger
from gitmeter.model.agents import AgentKind
from gitmeter.model.explanations import CacheMiss, ContextSample, CostParts, Explanation, ToolCost
from gitmeter.model.records import UsageRecord, sum_records
from gitmeter.model.sessions import MAIN_AGENT_ID
from gitmeter.reports.cache_misses import find_cache_misses
from gitmeter.reports.threads import Thread, load_threads
from gitmeter.reports.tool_costs import add_tool_costs
from gitmeter.reports.usage import build_rows


def explain_records(ledger: Ledger, records: list[UsageRecord]) -> Explanation:
    """Explain `records`, which were loaded without `only_axes` in the current transaction.

    Only one thread's calls are in memory at a time.
    """
    misses: list[CacheMiss] = []
    tool_costs: dict[str, ToolCost] = {}
    peak_context = 0
    chart_session_id = None
    chart_samples: list[ContextSample] = []
    for row in build_rows(records, ["session"]):  # the costliest first
        session_id = row.values["session"]
        for thread in load_threads(ledger, session_id, row.records):
            misses += find_cache_misses(session_id, thread)
            add_tool_costs(tool_costs, thread)
            prompts = [call.prompt for call in thread.calls if call.is_selected and call.prompt]
            peak_context = max(peak_context, max(prompts, default=0))
            is_charted = chart_session_id is None or (
                chart_session_id == session_id and thread.agent_id == MAIN_AGENT_ID
            )
            if is_charted and prompts and thread.agent_id is not None:
                chart_session_id, chart_samples = session_id, _list_context_samples(thread)
    return Explanation(
        parts=_compute_parts(records, sum(miss.cost for miss in misses)),
        cache_misses=sorted(misses, key=lambda miss: (miss.time_ms, miss.session_id)),
        tools=sorted(tool_costs.values(), key=lambda t: (-t.carry_cost, -t.call_count, t.name)),
        peak_context=peak_context or None,
        chart_session_id=chart_session_id,
        context_samples=chart_samples,
    )


def _list_context_samples(thread: Thread) -> list[ContextSample]:
    return [
        ContextSample(thread_call.call.time_ms, thread_call.prompt)
        for thread_call in thread.calls
        if thread_call.is_selected and thread_call.prompt
    ]


def _compute_parts(records: list[UsageRecord], rewrite_cost: int) -> CostParts:
    overhead = sum_records(record for record in records if record.agent == AgentKind.OVERHEAD)
    calls = sum_records(record for record in records if record.agent != AgentKind.OVERHEAD)
    if sum_records(records).cost is None:
        return CostParts(None, None, None, None, None)
    return CostParts(
        output=calls.output_cost or 0,
        context_replay=calls.cache_read_cost or 0,
        cache_rewrite=rewrite_cost,
        new_context=(calls.input_cost or 0) + (calls.cache_write_cost or 0) - rewrite_cost,
        other=(overhead.cost or 0) + (calls.search_cost or 0),
    )
