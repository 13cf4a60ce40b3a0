"""Merging statements so that each day of each clone counts once, whatever their order.

A clone is named by its own key, so its rows meet even under different statement keys. A version 1
id belongs to its statement's key, until that key permits a clone to replace it. The caller has
verified the signatures of `find_contested_clones`.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, combinations
from typing import NamedTuple

from msgspec import Struct

from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.statements.day_selection import Candidate, select_days
from gitmeter.statements.rows import are_rows_included, group_rows_by_day
from gitmeter.statements.schema import DayRange, Row, Section, Statement, Version1Section


class Selection[S: (Section, Version1Section)](Struct):
    statement: Statement
    section: S
    rows: list[Row]  # those of `section` that count


class MergedClone(Struct):
    """Everything that the statements say of one clone. Each list has the latest entry first."""

    selections: list[Selection[Section]] = []
    version_1_selections: list[Selection[Version1Section]] = []

    @property
    def latest(self) -> Selection[Section] | Selection[Version1Section]:
        """The entry that names the person, key and repository for all of the clone's rows."""
        return (self.selections or self.version_1_selections)[0]

    @property
    def rows(self) -> list[Row]:
        row_lists = [s.rows for s in self.selections] + [s.rows for s in self.version_1_selections]
        return list(chain.from_iterable(row_lists))

    @property
    def measured(self) -> list[DayRange]:
        """Version 1 calls a deleted clone measured, so it is used only without a version 2."""
        selections = self.selections or self.version_1_selections
        return [days for selection in selections for days in selection.section.measured]


class _Version1Name(NamedTuple):
    fingerprint: str
    clone: str


def merge_statements(statements: Sequence[Statement]) -> list[MergedClone]:
    """Return the clones of `statements` that have no tombstone."""
    clones: dict[str | _Version1Name, MergedClone] = defaultdict(MergedClone)
    successors = _find_successors(statements)
    for statement in statements:
        for section in statement.sections:
            clones[section.clone].selections.append(Selection(statement, section, section.rows))
        for old_section in statement.version_1_sections:
            name = _Version1Name(statement.fingerprint, old_section.clone)
            selection = Selection(statement, old_section, old_section.rows)
            clones[successors.get(name, name)].version_1_selections.append(selection)
    for statement in statements:
        for tombstone in statement.tombstones:
            clones.pop(tombstone.clone, None)
    for clone in clones.values():
        if len(clone.selections) > 1:
            _select_part_days(clone.selections)
        if clone.version_1_selections:
            _select_version_1_days(clone)
    unreplaced_clones = [clone for clone in clones.values() if not clone.selections]
    if unreplaced_clones:
        _drop_declared_duplicates(list(clones.values()), unreplaced_clones)
        _drop_repeated_version_1_days(unreplaced_clones)
    return list(clones.values())


def _find_successors(statements: Sequence[Statement]) -> dict[_Version1Name, str]:
    successors: dict[_Version1Name, str] = {}
    for statement in statements:
        for claim in statement.claims:
            for replacement in claim.replaces:
                name = _Version1Name(compute_key_fingerprint(replacement.key), replacement.clone)
                successors[name] = min(claim.clone, successors.get(name, claim.clone))
    return successors


def _select_part_days(selections: list[Selection[Section]]) -> None:
    """Parts add up, and the revisions of one part compete."""
    selections.sort(
        key=lambda s: (s.section.revision, s.section.signature, s.statement.created_at),
        reverse=True,
    )
    selections_by_part = defaultdict(list)
    for selection in selections:
        selections_by_part[selection.section.part].append(selection)
    last_part = max(selections_by_part)
    for part, revisions in selections_by_part.items():
        candidates = [
            Candidate(s.rows, s.section.timezone, s.statement.since, s.statement.until)
            for s in revisions
        ]
        # A ledger that was rebuilt has the calls of an earlier part without all their declarations.
        selected_rows = select_days(candidates, prefers_attributed=part < last_part)
        for selection, rows in zip(revisions, selected_rows, strict=True):
            selection.rows = rows


def _select_version_1_days(clone: MergedClone) -> None:
    """Version 1 has no revision. It loses a tie with version 2, and `made` breaks the others."""
    old_selections = clone.version_1_selections
    old_selections.sort(key=lambda s: (s.section.made, s.statement.signature), reverse=True)
    candidates = [
        Candidate(s.rows, s.section.timezone, s.section.since, s.section.until)
        for s in old_selections
    ]
    if not clone.selections:
        selected_rows = select_days(candidates)
    else:
        rows = [row for selection in clone.selections for row in selection.rows]
        rows, *selected_rows = select_days(
            [Candidate(rows, clone.selections[0].section.timezone), *candidates]
        )
        days = {row.day for row in rows}
        for selection in clone.selections:
            selection.rows = [row for row in selection.rows if row.day in days]
    for old_selection, rows in zip(old_selections, selected_rows, strict=True):
        old_selection.rows = rows


def _drop_declared_duplicates(
    clones: list[MergedClone], unreplaced_clones: list[MergedClone]
) -> None:
    """A part gives way to the version 1 statement of a lost key, which it cannot replace."""
    fingerprints = {
        selection.statement.fingerprint
        for clone in unreplaced_clones
        for selection in clone.version_1_selections
        if not (selection.section.since or selection.section.until)
    }
    for clone in clones:
        for selection in clone.selections:
            if not fingerprints.isdisjoint(selection.section.duplicates):
                selection.rows = []


def _drop_repeated_version_1_days(unreplaced_clones: list[MergedClone]) -> None:
    """Count a day once if two keys give it one id and person, as after a change of origin.

    Nothing proves that the keys have one owner, so a day is dropped only if the other key has all
    of its figures. The person's figures are then not lower on any axis.
    """
    clones_by_identity = defaultdict(list)
    for clone in unreplaced_clones:
        section = clone.latest.section
        if section.person:
            clones_by_identity[section.clone, section.person, section.timezone].append(clone)
    for clones in clones_by_identity.values():
        clones.sort(key=lambda clone: clone.latest.statement.fingerprint)
        for first_clone, second_clone in combinations(clones, 2):
            _drop_included_days(first_clone, second_clone)
            _drop_included_days(second_clone, first_clone)


def _drop_included_days(clone: MergedClone, other_clone: MergedClone) -> None:
    other_rows_by_day = group_rows_by_day(other_clone.rows)
    for selection in clone.version_1_selections:
        selection.rows = [
            row
            for day, rows in group_rows_by_day(selection.rows).items()
            if not are_rows_included(rows, other_rows_by_day.get(day, []))
            for row in rows
        ]
