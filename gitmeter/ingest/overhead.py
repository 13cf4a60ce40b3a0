"""Overhead: billed work that only a client's cumulative usage shows, such as session titles."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import astuple, replace

from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallEntry, ConsentedContext
from gitmeter.model.usage import ConsentedCumulativeUsage, TokenCounts

type CountsByModel = dict[str, TokenCounts]

_ZERO = TokenCounts()


class ItemizedUsage(NamedTuple):
    """Itemized calls that all lie on one side of the end of each cumulative usage."""

    first_ms: int
    last_ms: int
    context: ConsentedContext
    counts: TokenCounts


def _add_counts(counts_by_model: CountsByModel, model: str | None, counts: TokenCounts) -> None:
    name = (model or "").partition("[")[0]  # [1m] selects a context size, not another model
    previous_counts = counts_by_model.get(name)
    counts_by_model[name] = counts if previous_counts is None else previous_counts + counts


def compute_remainder(cumulative: CountsByModel, counted: CountsByModel) -> CountsByModel:
    """Return `cumulative` minus `counted`: never below zero, nor above the sum over all models.

    If a model answered under another name, its whole total looks uncounted. Small remainders are
    more likely to be real, so they are served first.
    """
    differences = {
        model: astuple(counts - counted[model]) if model in counted else astuple(counts)
        for model, counts in cumulative.items()
        if counts != counted.get(model)
    }
    if not counted.keys() <= cumulative.keys() or any(min(d) < 0 for d in differences.values()):
        total_difference = sum(cumulative.values(), _ZERO) - sum(counted.values(), _ZERO)
        differences = _cap_differences(differences, astuple(total_difference))
    counts_by_model = {model: TokenCounts(*counts) for model, counts in differences.items()}
    return {
        model: counts
        for model, counts in counts_by_model.items()
        if replace(counts, cache_write_1h=0) != _ZERO  # that counter is a part of another
    }


def _cap_differences(
    differences: dict[str, tuple[int, ...]], limits: tuple[int, ...]
) -> dict[str, tuple[int, ...]]:
    """Return the positive `differences`, cut so that each counter's sum is within `limits`."""
    remainders = {model: [0] * len(limits) for model in differences}
    for counter_index, available in enumerate(limits):
        if available <= 0:
            continue
        for difference, model in sorted((d[counter_index], m) for m, d in differences.items()):
            if difference > 0:
                remainders[model][counter_index] = min(difference, available)
                available -= remainders[model][counter_index]
    return {model: tuple(counts) for model, counts in remainders.items()}


def _get_order_key(item: ConsentedCumulativeUsage) -> tuple[int, int, int]:
    size = sum([sum(astuple(counts)) for counts in item.usage.counts_by_model.values()])
    return item.usage.end_ms, size, item.usage.start_ms


def compute_overhead(
    cumulative_usages: list[ConsentedCumulativeUsage],
    itemized_usages: list[ItemizedUsage],
    is_admissible: Callable[[ConsentedCumulativeUsage, list[ItemizedUsage]], bool],
) -> Iterator[CallEntry[ConsentedContext]]:
    """Yield the overhead of one session.

    `is_admissible` takes a cumulative usage and the calls that it covers, and decides whether
    overhead may be derived from it.
    """
    counted: CountsByModel = {}
    covered: list[ItemizedUsage] = []
    uncovered = sorted(
        itemized_usages, key=lambda usage: (usage.last_ms, usage.context.branch or ""), reverse=True
    )
    for index, item in enumerate(sorted(cumulative_usages, key=_get_order_key)):
        while uncovered and uncovered[-1].last_ms < item.usage.end_ms:
            itemized = uncovered.pop()
            covered.append(itemized)
            model = itemized.context.requested_model or itemized.context.model
            _add_counts(counted, model, itemized.counts)
        if not is_admissible(item, covered) or not covered:
            continue
        cumulative: CountsByModel = {}
        for model, counts in item.usage.counts_by_model.items():
            _add_counts(cumulative, model, counts)
        for model, counts in compute_remainder(cumulative, counted).items():
            _add_counts(counted, model, counts)
            yield _build_overhead_entry(covered[-1], index, model, counts)


def _build_overhead_entry(
    last_covered: ItemizedUsage, index: int, model: str, counts: TokenCounts
) -> CallEntry[ConsentedContext]:
    """`index` is the position of the cumulative usage among those of its session."""
    source = last_covered.context
    context = ConsentedContext(
        clone_id=source.clone_id,
        worktree_id=source.worktree_id,
        client=source.client,
        session_id=source.session_id,
        lead_session_id=source.lead_session_id,
        branch=source.branch,
        model=model,
        agent=AgentKind.OVERHEAD,
    )
    call = Call(
        key=compute_digest(f"overhead:{source.session_id}:{index}:{model}"),
        time_ms=last_covered.last_ms,
        input=counts.input,
        output=counts.output,
        cache_read=counts.cache_read,
        cache_write=counts.cache_write,
        cache_write_1h=min(counts.cache_write_1h, counts.cache_write),
        searches=counts.searches,
    )
    return CallEntry(context, call)
