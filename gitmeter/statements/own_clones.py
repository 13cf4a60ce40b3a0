"""The ledger's clones as unsigned sections, for a statement or for comparison with statements."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from gitmeter.consent.coverage import list_measured_intervals
from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.core.intervals import Interval, clip_intervals, find_gaps
from gitmeter.core.timestamps import SECOND_MS, get_current_time_ms
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.coverage import list_coverage_gaps
from gitmeter.ledger.statement_state import list_shared_refs
from gitmeter.model.records import UsageRecord, group_records
from gitmeter.reports.periods import Calendar, Period
from gitmeter.reports.query import Query, load_usage_records, split_record
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.statements.clone_keys import CloneState, Part, load_clone_state
from gitmeter.statements.day_ranges import find_zone_name, load_calendar, merge_day_ranges
from gitmeter.statements.keys import compute_version_1_id
from gitmeter.statements.refs import REF_PREFIX
from gitmeter.statements.rows import build_rows
from gitmeter.statements.schema import DayRange, Section, Statement, Version1Section


class OwnClone(NamedTuple):
    locations: list[Clone]  # oldest first
    state: CloneState

    @property
    def clone(self) -> Clone:
        return self.locations[-1]


def list_own_clones(
    ledger: Ledger, repository_id: str | None, private_key: bytes | None
) -> list[OwnClone]:
    locations_by_clone = defaultdict(list)
    for location in list_clones_in_scope(ledger, repository_id):
        locations_by_clone[location.clone_id].append(location)
    return [
        OwnClone(locations, load_clone_state(ledger, locations[-1], private_key))
        for locations in locations_by_clone.values()
    ]


def prepare_first_statement(
    ledger: Ledger,
    own_clones: Sequence[OwnClone],
    private_key: bytes | None,
    calendar: Calendar,
    statements: Sequence[Statement],
) -> None:
    """Fix the zone and the first parts of each clone that has had no version 2 statement.

    Those of `statements` that this ledger shared in version 1 give the clone their zone. If their
    key is lost, the clone cannot replace them, so its calls until then form a part that gives way.
    """
    repositories = {own.clone.clone_id: own.clone.repository for own in own_clones}
    ids = {c: compute_version_1_id(private_key, c) for c in repositories} if private_key else {}
    for own in own_clones:
        if own.state.timezone is not None:
            continue
        sections_by_key: dict[str, Version1Section] = {}
        if own.state.has_version_1_id:
            siblings = [c for c, r in repositories.items() if r == own.clone.repository]
            refs = {ref for clone_id in siblings for ref in list_shared_refs(ledger, clone_id)}
            for statement in statements:
                if REF_PREFIX + statement.fingerprint in refs and (
                    section := _find_version_1_section(statement, ids, own.clone.clone_id)
                ):
                    sections_by_key[statement.fingerprint] = section
        zone_names = [section.timezone for section in sections_by_key.values()]
        own.state.timezone = find_zone_name([*zone_names, calendar.zone_name], calendar)
        for replacement in own.state.replaces:
            sections_by_key.pop(compute_key_fingerprint(replacement.key), None)
        end_times = {key: _get_creation_ms(section) for key, section in sections_by_key.items()}
        own.state.parts = [
            Part(start_ms, sorted(key for key, end_ms in end_times.items() if end_ms > start_ms))
            for start_ms in sorted({0, *end_times.values()})
        ]


def _find_version_1_section(
    statement: Statement, ids_by_clone: dict[str, str], clone_id: str
) -> Version1Section | None:
    """Return the clone's section, or any section if the key that made the ids is lost."""
    sections = {section.clone: section for section in statement.version_1_sections}
    if sections.keys().isdisjoint(ids_by_clone.values()):
        return next(iter(sections.values()), None)
    return sections.get(ids_by_clone[clone_id])


def _get_creation_ms(section: Version1Section) -> int:
    now_ms = get_current_time_ms()
    try:
        return min(now_ms, round(datetime.fromisoformat(section.made).timestamp() * SECOND_MS))
    except ValueError:
        return now_ms


def build_own_sections(
    ledger: Ledger, own_clones: Sequence[OwnClone], period: Period, person: str | None
) -> list[Section]:
    """Return the unsigned sections for the days of `period`, and advance `signed_until_ms`."""
    clones_by_scope = defaultdict(list)
    for own in own_clones:
        clones_by_scope[own.clone.repository, own.state.timezone or "UTC"].append(own)
    sections = []
    for (repository_id, zone_name), clones in clones_by_scope.items():
        calendar = load_calendar(zone_name)
        query = Query(
            calendar, repository_id, calendar.build_period(period.first_day, period.last_day)
        )
        records = load_usage_records(ledger, query, split_days=True)
        records_by_clone = group_records(records, ["clone_id"])
        for own in clones:
            clone_records = records_by_clone.get((own.clone.clone_id,), [])
            sections += _build_clone_sections(ledger, query, own, clone_records, person)
    return sections


def _build_clone_sections(
    ledger: Ledger, query: Query, own: OwnClone, records: list[UsageRecord], person: str | None
) -> list[Section]:
    state = own.state
    boundaries = [part.start_ms for part in state.parts[1:]]
    records_by_part: list[list[UsageRecord]] = [[] for _ in state.parts]
    for record in records:
        state.signed_until_ms = max(state.signed_until_ms, record.last_ms + 1)
        is_split = any(record.first_ms < time_ms <= record.last_ms for time_ms in boundaries)
        for subrecord in split_record(ledger, record, boundaries) if is_split else [record]:
            records_by_part[bisect_right(boundaries, subrecord.first_ms)].append(subrecord)
    call_days = [DayRange(day, day) for day in map(date.fromisoformat, {r.day for r in records})]
    measured = merge_day_ranges([*list_measured_days(ledger, own, query), *call_days])
    return [
        Section(
            clone=state.name,
            part=index,
            revision=state.revision,
            person=person,
            timezone=query.calendar.zone_name,
            measured=measured if index == len(boundaries) else [],
            replaces=state.replaces if index == len(boundaries) else [],
            duplicates=part.duplicates,
            rows=build_rows(records_by_part[index]),
            signature="",
        )
        for index, part in enumerate(state.parts)
    ]


def list_measured_days(ledger: Ledger, own: OwnClone, query: Query) -> list[DayRange]:
    """Return the elapsed days of the period on which the clone was measured at some time.

    Time for which the ledger may have lost calls does not count as measured.
    """
    bounds = Interval(query.period.start_ms, min(query.period.end_ms, get_current_time_ms() + 1))
    lossy_intervals = [gap.interval for gap in list_coverage_gaps(ledger)]
    intervals = [i for location in own.locations for i in list_measured_intervals(ledger, location)]
    get_day = query.calendar.get_day
    return merge_day_ranges(
        DayRange(get_day(interval.start_ms), get_day(interval.end_ms - 1))
        for measured_interval in clip_intervals(intervals, bounds)
        for interval in find_gaps(lossy_intervals, measured_interval)
    )
