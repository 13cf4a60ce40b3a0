"""How the reader's own clones enter a team report: from the ledger, unless that may lack calls."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.coverage import list_coverage_gaps
from gitmeter.reports.query import Query
from gitmeter.statements.keys import compute_version_1_id
from gitmeter.statements.own_clones import OwnClone, build_own_sections, prepare_first_statement
from gitmeter.statements.schema import Statement


class LedgerComparison(NamedTuple):
    statements: list[Statement]  # without the clones that are taken from the ledger
    own_statement: Statement  # the ledger's rows for `compared_clones`
    compared_clones: dict[str, OwnClone]  # by name


def compare_with_ledger(
    ledger: Ledger,
    query: Query,
    own_clones: Sequence[OwnClone],
    private_key: bytes | None,
    statements: Sequence[Statement],
) -> LedgerComparison:
    """A ledger that was rebuilt or restored competes with the clone's statements, day by day."""
    revisions: dict[str, int] = {}
    for statement in statements:
        for section in statement.sections:
            revisions[section.clone] = max(section.revision, revisions.get(section.clone, 0))
    version_1_ids = {s.clone for statement in statements for s in statement.version_1_sections}
    if version_1_ids:
        prepare_first_statement(ledger, own_clones, private_key, query.calendar, statements)
    has_gaps = bool(list_coverage_gaps(ledger))

    compared_clones, excluded_names, replaced_names = {}, set(), set()
    for own in own_clones:
        state, name = own.state, own.state.name
        old_ids = {replacement.clone for replacement in state.replaces}
        if private_key:
            old_ids.add(compute_version_1_id(private_key, own.clone.clone_id))
        excluded_names |= old_ids
        is_shared = name in revisions or not old_ids.isdisjoint(version_1_ids)
        is_behind = revisions.get(name, 0) > state.revision
        has_duplicates = bool(version_1_ids and state.parts[0].duplicates)
        if has_duplicates or is_behind or (is_shared and (has_gaps or len(state.parts) > 1)):
            state.revision = max(state.revision, revisions.get(name, 0)) + 1
            compared_clones[name] = own
            replaced_names |= {(compute_key_fingerprint(r.key), r.clone) for r in state.replaces}
        else:
            excluded_names.add(name)

    clones = list(compared_clones.values())
    prepare_first_statement(ledger, clones, private_key, query.calendar, statements)
    return LedgerComparison(
        [
            replace(
                statement,
                sections=[s for s in statement.sections if s.clone not in excluded_names],
                version_1_sections=[
                    section
                    for section in statement.version_1_sections
                    if section.clone not in excluded_names
                    or (statement.fingerprint, section.clone) in replaced_names
                ],
            )
            for statement in statements
        ],
        Statement(fingerprint="", sections=build_own_sections(ledger, clones, query.period, None)),
        compared_clones,
    )
