"""The calls of an older client, which records only running totals, at each shutdown.

A run's usage is divided evenly among its replies. So the sums for each model and agent are exact,
and the counts of a single call are not.
"""

from msgspec.structs import astuple, replace

from gitmeter.clients.copilot_cli.schema import EventData, ModelMetrics, Usage
from gitmeter.clients.copilot_cli.state import EventState, Reply, Run, RunningTotal, build_call
from gitmeter.core.intervals import Interval
from gitmeter.model.calls import AVERAGED_MESSAGE_ID, CallContext

MAX_CALLS_WITHOUT_REPLY = 1000  # in one run; it bounds the work for a corrupt request count
_ZERO = RunningTotal()


def finish_run(state: EventState, event_id: str, end_ms: int, data: EventData) -> None:
    """Add the calls that the shutdown `data` includes and that have no usage record."""
    run, totals = state.run, _convert_metrics(data.model_metrics)
    agent_totals = {
        agent_id: _convert_metrics(metrics.model_metrics)
        for agent_id, metrics in (data.agent_metrics or {}).items()
    }
    if run.replies or not run.recorded_totals:
        builder = _RunBuilder(state, event_id, end_ms)
        for model, total in totals.items():
            previous_total = state.totals.get(model, _ZERO)
            if not (run.replies or _contains_total(total, previous_total)):
                continue
            increase = _compute_increase(total, previous_total)
            remainder = _subtract_total(increase, run.recorded_totals.get(model, _ZERO))
            agent_increases = {
                agent_id: _compute_increase(
                    totals_by_model[model], state.agent_totals.get(agent_id, {}).get(model, _ZERO)
                )
                for agent_id, totals_by_model in agent_totals.items()
                if model in totals_by_model
            }
            builder.add_model_calls(model, remainder, agent_increases)
    state.totals |= totals
    state.agent_totals |= agent_totals
    state.run = Run()


def _convert_metrics(metrics_by_model: dict[str, ModelMetrics] | None) -> dict[str, RunningTotal]:
    return {
        model: RunningTotal(
            call_count=(metrics.requests and metrics.requests.count) or 0,
            input=usage.uncached_input_tokens or 0,
            output=usage.output_tokens or 0,
            cache_read=usage.cache_read_tokens or 0,
            cache_write=usage.cache_write_tokens or 0,
        )
        for model, metrics in (metrics_by_model or {}).items()
        if (usage := metrics.usage)
    }


def _subtract_total(total: RunningTotal, part: RunningTotal) -> RunningTotal:
    pairs = zip(astuple(total), astuple(part), strict=True)
    return RunningTotal(*(max(0, count - part_count) for count, part_count in pairs))


def _compute_increase(total: RunningTotal, previous: RunningTotal) -> RunningTotal:
    """A total that has decreased was restarted from zero."""
    return _subtract_total(total, previous) if _contains_total(total, previous) else total


def _contains_total(total: RunningTotal, part: RunningTotal) -> bool:
    return _subtract_total(part, total) == _ZERO


def _compute_share(count: int, index: int, share_count: int) -> int:
    return count // share_count + (index < count % share_count)


class _RunBuilder:
    def __init__(self, state: EventState, event_id: str, end_ms: int) -> None:
        self._state = state
        self._event_id = event_id
        self._end_ms = end_ms
        self._unassigned_replies = state.run.replies
        # In a fork the start has a later time than the copies, so the replies are compared too.
        start_ms = min(state.run.start_ms, end_ms, *(r.call.time_ms for r in state.run.replies))
        self._period = Interval(start_ms, end_ms + 1)
        self._is_in_one_worktree = len(state.run.worktree_roots) == 1

    def add_model_calls(
        self, model: str, total: RunningTotal, totals_by_agent: dict[str, RunningTotal]
    ) -> None:
        if total.call_count == 0:
            return
        replies_by_agent: dict[str | None, list[Reply]] = {}
        for reply in self._claim_replies(model, total.call_count):
            has_own_total = reply.agent_id in totals_by_agent
            replies_by_agent.setdefault(reply.agent_id if has_own_total else None, []).append(reply)
        other_replies = replies_by_agent.pop(None, [])
        for agent_id, replies in replies_by_agent.items():
            agent_total = totals_by_agent[agent_id or ""]
            if agent_total.call_count and _contains_total(total, agent_total):
                self._divide_total(model, agent_id, agent_total, replies)
                total = _subtract_total(total, agent_total)
            else:
                other_replies += replies
        self._divide_total(model, None, total, other_replies)

    def _claim_replies(self, model: str, call_count: int) -> list[Reply]:
        """Take the replies of `model`, and up to `call_count` of those that name no model."""
        replies, self._unassigned_replies = self._unassigned_replies, []
        claimed_replies: list[Reply] = []
        for reply in replies:
            is_claimed = reply.model == model or (
                reply.model is None and len(claimed_replies) < call_count
            )
            (claimed_replies if is_claimed else self._unassigned_replies).append(reply)
        return claimed_replies

    def _divide_total(
        self, model: str, agent_id: str | None, total: RunningTotal, replies: list[Reply]
    ) -> None:
        if total == _ZERO:
            return
        call_count = max(1, min(total.call_count, len(replies) + MAX_CALLS_WITHOUT_REPLY))
        for index in range(len(replies), call_count):
            call_id = f"{self._event_id}:{agent_id}:{model}:{index}"
            replies.append(Reply(agent_id, model, None, build_call(call_id, self._end_ms, Usage())))
        last_call = replies[call_count - 1].call
        for surplus in replies[call_count:]:
            last_call.tool_names |= surplus.call.tool_names
            failed_tool_ids = {*last_call.failed_tool_ids, *surplus.call.failed_tool_ids}
            last_call.failed_tool_ids = tuple(sorted(failed_tool_ids))
        for index, reply in enumerate(replies[:call_count]):
            # If a fork divides a run, the original's own total includes the replies before it.
            if reply.call.time_ms < self._state.start_ms <= self._end_ms:
                continue
            call = replace(
                reply.call,
                input=_compute_share(total.input, index, call_count),
                output=_compute_share(total.output, index, call_count),
                cache_read=_compute_share(total.cache_read, index, call_count),
                cache_write=_compute_share(total.cache_write, index, call_count),
                message_id=AVERAGED_MESSAGE_ID if call_count > 1 else reply.call.message_id,
            )
            self._state.add_call(self._build_context(reply, model), call)

    def _build_context(self, reply: Reply, model: str) -> CallContext:
        """A run that left its worktree has no directory, so no clone's consent covers it."""
        context = self._state.build_context(reply.agent_id, model, reply.call.time_ms)
        directory = context.directory if self._is_in_one_worktree else ""
        return replace(context, directory=directory, total_period=self._period)
