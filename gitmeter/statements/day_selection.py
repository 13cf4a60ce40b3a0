"""Choosing, for each day of one clone, one of several accounts of that day."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from gitmeter.model.attributions import UnattributedReason
from gitmeter.statements.rows import group_rows_by_day
from gitmeter.statements.schema import Row


class Candidate(NamedTuple):
    """Rows that may describe the same calls as those of another candidate."""

    rows: list[Row]
    timezone: str
    since: date | None = None
    until: date | None = None  # inclusive


class _DayChoice(NamedTuple):
    call_count: int
    attributed_count: int
    preference: int  # the negated index of the candidate
    rows: list[Row]


def select_days(
    candidates: Sequence[Candidate], prefers_attributed: bool = False
) -> list[list[Row]]:
    """Return the rows that count for each of `candidates`, which are in order of preference.

    On each day the most calls win, then with `prefers_attributed` the most attributed calls, then
    the preferred candidate. Days of different zones cannot be compared: the zone with the most
    calls takes its days, and another keeps only the days that cannot overlap those.
    """
    if all(candidate.rows == candidates[0].rows for candidate in candidates[1:]):
        return [candidates[0].rows, *([] for _ in candidates[1:])]
    choices_by_zone: dict[str, dict[date, _DayChoice]] = {}
    for index, candidate in enumerate(candidates):
        choices = choices_by_zone.setdefault(candidate.timezone, {})
        for day, rows in group_rows_by_day(candidate.rows).items():
            attributed_count = _count_attributed_calls(rows) if prefers_attributed else 0
            choice = _DayChoice(sum(row.calls for row in rows), attributed_count, -index, rows)
            choices[day] = max(choice, choices.get(day, choice))

    selected_rows: list[list[Row]] = [[] for _ in candidates]
    taken_ordinals: set[int] = set()
    for choices in sorted(choices_by_zone.values(), key=_count_calls, reverse=True):
        for day in sorted(day for day in choices if day.toordinal() not in taken_ordinals):
            index = -choices[day].preference
            selected_rows[index] += choices[day].rows
            taken_ordinals.update(_list_adjacent_ordinals(candidates[index], day))
    return selected_rows


def _count_attributed_calls(rows: list[Row]) -> int:
    return sum(row.calls for row in rows if row.reason != UnattributedReason.NO_BINDING.value)


def _count_calls(choices: dict[date, _DayChoice]) -> int:
    return sum(choice.call_count for choice in choices.values())


def _list_adjacent_ordinals(candidate: Candidate, day: date) -> range:
    """Return `day` and its neighbors within the candidate's period, as ordinals."""
    first = max(day.toordinal() - 1, (candidate.since or date.min).toordinal())
    last = min(day.toordinal() + 1, (candidate.until or date.max).toordinal())
    return range(first, last + 1)
