"""The usage records, contributors and coverage of a team report."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from gitmeter.consent.signing_key import load_private_key
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.model.records import TIME_AXES, UsageRecord
from gitmeter.reports.periods import Period, get_day_labels
from gitmeter.reports.query import Query, filter_records
from gitmeter.reports.scope import get_repository_names
from gitmeter.reports.usage import Contributor, PersonCoverage
from gitmeter.statements.day_ranges import find_missing_days
from gitmeter.statements.ledger_comparison import compare_with_ledger
from gitmeter.statements.merge import merge_statements
from gitmeter.statements.own_clones import list_measured_days, list_own_clones
from gitmeter.statements.rows import sum_rows
from gitmeter.statements.schema import DayRange, Row, SkippedRef, Statement
from gitmeter.statements.sources import LoadedStatements, reject_false_claims

UNSUPPORTED_AXES = ("session", "branch", "source", "agent-type")
_UNNAMED_KEY_DIGITS = 8

_get_cached_day_labels = cache(get_day_labels)


class TeamUsage(NamedTuple):
    records: list[UsageRecord]  # the reader's own too
    contributors: list[Contributor]
    coverage: list[PersonCoverage]
    skipped_refs: list[SkippedRef]
    statement_count: int  # the reader's own too


class _Owner(NamedTuple):
    """The values of a record that its rows do not hold."""

    person: str | None
    repository: str | None
    clone_id: str  # empty unless the clone is the reader's


def check_team_axes(names: Iterable[str]) -> None:
    """Raise GitmeterError if statements lack one of the axes or filters in `names`."""
    for name in names:
        if name in UNSUPPORTED_AXES:
            raise GitmeterError(
                f"Statements hold no {name}, so a team report cannot group or filter by it. "
                "Remove it, or remove --team and --with."
            )


def compute_team_usage(
    ledger: Ledger,
    query: Query,
    axes: Collection[str],
    own_records: list[UsageRecord],
    loaded: LoadedStatements,
) -> TeamUsage:
    """Merge `loaded` with `own_records`. A record is exact only on `axes` and the filters."""
    private_key = load_private_key()
    own_clones = list_own_clones(ledger, query.repository_id, private_key)
    own_names = {own.state.name for own in own_clones}
    loaded = reject_false_claims(loaded, own_names)
    statements = [entry.statement for entry in loaded.entries]
    comparison = compare_with_ledger(ledger, query, own_clones, private_key, statements)
    names_by_id = get_repository_names(list_clones(ledger))
    repository_names = {
        entry.statement.signature: names_by_id.get(entry.repository_id or "")
        or entry.repository_id
        or entry.statement.repository_hash
        for entry in loaded.entries
    }
    axes = {*axes, *(axis_filter.axis for axis_filter in query.filters)}

    rows_by_owner: dict[_Owner, list[Row]] = defaultdict(list)
    measured_by_person: dict[str | None, set[DayRange]] = defaultdict(set)
    contributors = set()
    for clone in merge_statements([comparison.own_statement, *comparison.statements]):
        statement, section = clone.latest.statement, clone.latest.section
        if own := comparison.compared_clones.get(section.clone):
            person = own.clone.person or own.state.person
            owner = _Owner(person, names_by_id[own.clone.repository], own.clone.clone_id)
        else:
            person = section.person or _label_unnamed_key(statement)
            owner = _Owner(person, repository_names[statement.signature], "")
            contributors.add(
                Contributor(statement.fingerprint, section.person, statement.created_at)
            )
        measured_by_person[person].update(clone.measured)
        rows_by_owner[owner if "person" in axes else owner._replace(person=None)] += clone.rows
    for own in own_clones:
        if own.state.name not in comparison.compared_clones:
            measured_by_person[own.clone.person].update(list_measured_days(ledger, own, query))

    compared_ids = {own.clone.clone_id for own in comparison.compared_clones.values()}
    records = [record for record in own_records if record.clone_id not in compared_ids]
    records += filter_records(list(_build_records(rows_by_owner, query.period, axes)), query)
    return TeamUsage(
        records,
        _select_latest_contributors(contributors),
        _compute_coverage(measured_by_person, query),
        loaded.skipped_refs,
        len(statements),
    )


def _label_unnamed_key(statement: Statement) -> str:
    return f"(unnamed {statement.fingerprint[:_UNNAMED_KEY_DIGITS]})"


def _select_latest_contributors(contributors: Iterable[Contributor]) -> list[Contributor]:
    ordered = sorted(contributors, key=lambda c: (c.person or "", c.fingerprint, c.created_at))
    return list({(c.person, c.fingerprint): c for c in ordered}.values())


def _build_records(
    rows_by_owner: Mapping[_Owner, list[Row]], period: Period, axes: Collection[str]
) -> Iterator[UsageRecord]:
    """Sum the rows that differ only in columns that the report does not use."""
    columns = ["task", "ticket", "reason", "model", *({"client", "agent"} & set(axes))]
    if any(axis in axes for axis in TIME_AXES):
        columns.append("day")
    get_key = attrgetter(*columns)
    first_day, last_day = period.first_day or date.min, period.last_day or date.max
    for owner, rows in rows_by_owner.items():
        if period.first_day or period.last_day:
            rows = [row for row in rows if first_day <= row.day <= last_day]
        rows_by_key = defaultdict(list)
        for row in rows:
            rows_by_key[get_key(row)].append(row)
        for group in rows_by_key.values():
            row = group[0]
            labels = _get_cached_day_labels(row.day)
            yield UsageRecord(
                totals=sum_rows(group),
                task=row.task,
                ticket=row.ticket,
                reason=row.reason,
                person=owner.person,
                repository=owner.repository,
                day=labels.day,
                week=labels.week,
                month=labels.month,
                client=row.client,
                model=row.model,
                agent=row.agent,
                clone_id=owner.clone_id,
            )


def _compute_coverage(
    measured_by_person: Mapping[str | None, Collection[DayRange]], query: Query
) -> list[PersonCoverage]:
    """Return each person's missing days. A period without a start begins with the team's first."""
    today = query.calendar.get_day(get_current_time_ms())
    first_days = (days.first_day for ranges in measured_by_person.values() for days in ranges)
    bounds = DayRange(
        query.period.first_day or min(first_days, default=today),
        min(query.period.last_day or today, today),
    )
    person_filters = [f for f in query.filters if f.axis == "person"]
    people: Sequence[str | None] = sorted(measured_by_person, key=lambda person: person or "")
    return [
        PersonCoverage(person, find_missing_days(measured_by_person[person], bounds))
        for person in people
        if all(person_filter.matches_value(person) for person_filter in person_filters)
    ]
