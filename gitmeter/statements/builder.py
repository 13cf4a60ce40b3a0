"""Building a statement from the ledger and from the earlier statements of the same key."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.consent.signed_documents import MAX_DOCUMENT_BYTES
from gitmeter.core.timestamps import format_iso_timestamp, get_current_time_ms
from gitmeter.model.usage import UsageTotals
from gitmeter.statements import schema
from gitmeter.statements.day_ranges import merge_day_ranges
from gitmeter.statements.merge import MergedClone, merge_statements
from gitmeter.statements.refs import REF_PREFIX
from gitmeter.statements.rows import list_statement_rows, sum_rows
from gitmeter.statements.schema import Row, Section, Statement, Version1Section
from gitmeter.statements.signing import sign_section, sign_statement

_EXPORT_REMEDY = "Export a shorter period with --since and --until."
REF_REMEDY = "Set GITMETER_KEY to 64 new random hexadecimal digits, which starts a new ref."


class SignedStatement(NamedTuple):
    data: bytes
    ref: str  # where `share` and `sync` commit it
    person: str | None
    timezone: str
    totals: UsageTotals
    limit_share: float  # of the nearer limit, on bytes or on rows
    kept_clone_count: int  # of clones whose rows come only from earlier statements


def build_statement(
    statement_key: bytes,
    draft: Statement,
    clone_keys: Mapping[str, bytes],
    earlier_statements: Sequence[Statement] = (),
) -> SignedStatement:
    """Sign `draft`, with all that it lacks of `earlier_statements`, which have the same key.

    `clone_keys` has the private key of each clone in `draft`, by name. The sections of other clones
    are kept as they were signed.
    """
    statements = [draft, *earlier_statements]
    statement = replace(
        draft,
        created_at=format_iso_timestamp(get_current_time_ms()),
        sections=[],
        version_1_sections=[],
        tombstones=list({t.clone: t for s in statements[::-1] for t in s.tombstones}.values()),
        root_hash=next((s.root_hash for s in statements if s.root_hash), None),
        alias_hashes=sorted(
            {h for s in statements for h in (s.repository_hash, *s.alias_hashes)}
            - {draft.repository_hash}
        ),
    )
    kept_clone_count = 0
    for clone in merge_statements(statements):
        if clone_key := clone_keys.get(clone.latest.section.clone):
            statement.sections += [
                sign_section(clone_key, section, draft.fingerprint)
                for section in _combine_sections(clone)
            ]
        else:
            kept_clone_count += 1
            statement.sections += _list_latest_sections(clone)
        statement.version_1_sections += _combine_version_1_sections(clone)
    # The order of the sections must not show the order in which CI jobs ran.
    statement.sections.sort(key=attrgetter("clone", "part"))
    rows = list_statement_rows(statement)
    statement.totals = sum_rows(rows)
    remedy = REF_REMEDY if kept_clone_count else _EXPORT_REMEDY
    data = sign_statement(statement_key, statement, remedy)
    return SignedStatement(
        data,
        REF_PREFIX + draft.fingerprint,
        statement.person,
        statement.timezone,
        statement.totals,
        max(len(data) / MAX_DOCUMENT_BYTES, len(rows) / schema.MAX_ROW_COUNT),
        kept_clone_count,
    )


def _list_latest_sections(clone: MergedClone) -> list[Section]:
    return list({s.section.part: s.section for s in reversed(clone.selections)}.values())


def _combine_sections(clone: MergedClone) -> list[Section]:
    """Return one unsigned section for each part, with the best rows of all its revisions."""
    rows_by_part: dict[int, list[Row]] = defaultdict(list)
    for selection in clone.selections:
        rows_by_part[selection.section.part] += selection.rows
    latest = clone.selections[0].section
    last_part = max(rows_by_part)
    return [
        replace(
            section,
            revision=latest.revision,
            person=latest.person,
            measured=merge_day_ranges(clone.measured) if section.part == last_part else [],
            rows=sorted(rows_by_part[section.part], key=attrgetter("day")),
        )
        for section in _list_latest_sections(clone)
    ]


def _combine_version_1_sections(clone: MergedClone) -> list[Version1Section]:
    """Return one section for each version 1 id, unless the clone's own rows replace all of it."""
    sections: dict[str, Version1Section] = {}
    for selection in clone.version_1_selections:
        if selection.rows or not clone.selections:
            empty_section = replace(selection.section, rows=[])
            if clone.selections:  # which may have dropped the name
                empty_section.person = clone.selections[0].section.person
            sections.setdefault(empty_section.clone, empty_section).rows += selection.rows
    return list(sections.values())
