"""The clones that a report covers, and when they were not measured."""

import os

from gitmeter.consent.coverage import list_measured_intervals
from gitmeter.consent.repository_groups import get_origin_name
from gitmeter.core.escaping import replace_surrogates
from gitmeter.core.intervals import Interval, clip_intervals, find_gaps, merge_intervals
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.repository import get_clone_directory
from gitmeter.ledger.clones import Clone, list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.coverage import list_coverage_gaps
from gitmeter.reports.periods import Period

SHORT_ID_LENGTH = 10


def list_clones_in_scope(ledger: Ledger, repository_id: str | None) -> list[Clone]:
    """Return the clones of `repository_id`, or all clones if it is None."""
    return [clone for clone in list_clones(ledger) if repository_id in (None, clone.repository)]


def get_repository_names(clones: list[Clone]) -> dict[str, str]:
    """Return display names by repository id.

    A repository without an origin is named by its first clone's directory and a short id.
    """
    names: dict[str, str] = {}
    for clone in clones:
        kind, _, identifier = clone.repository.partition(":")
        name = get_origin_name(clone)
        if kind in ("commit", "clone"):
            directory_name = os.path.basename(get_clone_directory(clone.path)).removesuffix(".git")
            name = f"{replace_surrogates(directory_name)}@{identifier[:SHORT_ID_LENGTH]}"
        names.setdefault(clone.repository, name)
    return names


def find_unmeasured_intervals(
    ledger: Ledger, repository_id: str | None, period: Period
) -> list[Interval]:
    """Return the elapsed parts of `period` in which no clone was measured, or calls may be lost.

    A period without a first day starts at the first `on`.
    """
    measured_intervals = [
        interval
        for clone in list_clones_in_scope(ledger, repository_id)
        for interval in list_measured_intervals(ledger, clone)
    ]
    if not measured_intervals:
        return []
    start_ms = period.start_ms if period.first_day else min(measured_intervals).start_ms
    bounds = Interval(start_ms, min(period.end_ms, get_current_time_ms()))
    lossy_intervals = clip_intervals((gap.interval for gap in list_coverage_gaps(ledger)), bounds)
    return merge_intervals([*find_gaps(measured_intervals, bounds), *lossy_intervals])
