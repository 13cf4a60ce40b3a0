"""An estimate of the context that tool results added, and of what sending it cost.

The ledger has no tool results, so their size is the growth of the prompt from one call to the next,
less the call's own output. The tools of one call get equal shares.
"""

from gitmeter.model.calls import Call
from gitmeter.model.explanations import ToolCost
from gitmeter.model.usage import Rate
from gitmeter.reports.cache_misses import has_compaction_between, price_uncached_tokens
from gitmeter.reports.threads import Thread, ThreadCall, has_shrunk_context


def add_tool_costs(costs_by_name: dict[str, ToolCost], thread: Thread) -> None:
    """Add the tool uses of the selected calls of `thread`. Only selected calls add to a cost."""
    following: ThreadCall | None = None
    later_price = 0.0  # of carrying one token of the prompt of `following` through later calls
    for current in reversed(thread.calls):
        call, prompt = current.call, current.prompt
        added_tokens, added_cost = 0, 0.0
        if (
            prompt
            and following
            and following.prompt
            and _is_context_retained(thread, current, following)
        ):
            retained_tokens = min(prompt, following.prompt)
            added_tokens = max(0, following.prompt - prompt - (call.output or 0))
            added_cost = added_tokens * later_price
            retained_cost = retained_tokens * later_price
            if following.is_selected and (rate := following.rate):
                retained_cost += _price_prefix(following.call, rate, retained_tokens)
                if added_tokens:  # they are the end of the prompt
                    added_cost += _price_prefix(following.call, rate, following.prompt)
                    added_cost -= _price_prefix(
                        following.call, rate, following.prompt - added_tokens
                    )
            later_price = retained_cost / prompt
        elif prompt:
            later_price = 0.0
        if current.is_selected and call.tool_names:
            _add_tool_uses(costs_by_name, call, added_tokens, added_cost)
        if prompt and thread.agent_id is not None:
            following = current


def _is_context_retained(thread: Thread, current: ThreadCall, following: ThreadCall) -> bool:
    if has_shrunk_context(current, following):
        return False
    return not (thread.compaction_times_ms and has_compaction_between(thread, current, following))


def _price_prefix(call: Call, rate: Rate, tokens: int) -> int:
    """Price the first `tokens` of the prompt of `call`."""
    cache_read = call.cache_read or 0
    if tokens <= cache_read:
        return tokens * (rate.cache_read or 0)
    uncached_cost = price_uncached_tokens(call, rate, tokens - cache_read)
    return cache_read * (rate.cache_read or 0) + uncached_cost


def _add_tool_uses(
    costs_by_name: dict[str, ToolCost], call: Call, added_tokens: int, added_cost: float
) -> None:
    use_count = len(call.tool_names)
    for tool_id, name in call.tool_names.items():
        if (tool_cost := costs_by_name.get(name)) is None:
            tool_cost = costs_by_name[name] = ToolCost(name)
        tool_cost.call_count += 1
        tool_cost.error_count += tool_id in call.failed_tool_ids
        tool_cost.context_tokens += added_tokens / use_count
        tool_cost.carry_cost += added_cost / use_count
