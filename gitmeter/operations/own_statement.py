"""Signing the user's statement for the current repository, for `export`, `share` and `sync`."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.consent.signing_key import describe_key_problem, load_private_key
from gitmeter.core.errors import GitmeterError
from gitmeter.ledger.clones import get_open_interval_start, set_person
from gitmeter.ledger.connection import Ledger, Transaction, open_ledger
from gitmeter.ledger.coverage import list_coverage_gaps
from gitmeter.ledger.statement_state import list_shared_refs
from gitmeter.operations.clone_identity import resolve_person
from gitmeter.operations.ingest import refresh_backup
from gitmeter.operations.queries import QueryContext
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.statements import refs
from gitmeter.statements.builder import SignedStatement, build_statement
from gitmeter.statements.clone_keys import create_clone_state, is_clone_present, save_clone_state
from gitmeter.statements.keys import (
    compute_repository_hash,
    compute_signer_fingerprint,
    derive_statement_key,
    load_supplied_key,
)
from gitmeter.statements.own_clones import (
    OwnClone,
    build_own_sections,
    list_own_clones,
    prepare_first_statement,
)
from gitmeter.statements.repositories import LocalRepository, create_local_repository
from gitmeter.statements.schema import Statement
from gitmeter.statements.tombstones import list_tombstones
from gitmeter.workspace import (
    NotMeasuredError,
    Workspace,
    get_origin_id,
    get_unmeasured_reason,
)


class Signer(NamedTuple):
    context: QueryContext
    workspace: Workspace
    repository: LocalRepository
    private_key: bytes
    statement_key: bytes


def prepare_signer(context: QueryContext) -> Signer:
    """Raise GitmeterError unless the repository has a measured clone and the user has a key."""
    ledger, workspace = context.ledger, context.workspace
    assert workspace is not None
    repository = create_local_repository(ledger, workspace)
    if not list_clones_in_scope(ledger, repository.repository_id):
        raise NotMeasuredError(get_unmeasured_reason(ledger, workspace))
    private_key = load_private_key()
    if private_key is None:
        raise GitmeterError(f"The statement cannot be signed: {describe_key_problem()}.")
    key = load_supplied_key() or derive_statement_key(private_key, get_origin_id(workspace))
    return Signer(context, workspace, repository, private_key, key)


def sign_own_statement(
    signer: Signer, earlier: Sequence[Statement] = (), is_for_ref: bool = True
) -> SignedStatement:
    """Sign the next revision of every clone of the repository, merged with `earlier` statements."""
    ledger, query, repository = open_ledger(), signer.context.query, signer.repository
    tombstones = list_tombstones(ledger, repository)
    forgotten_names = {t.clone for s in earlier for t in s.tombstones} | {
        t.clone for t in tombstones
    }
    with Transaction(ledger):  # so that no two statements get one revision
        own_clones = [
            _replace_forgotten_key(ledger, own, forgotten_names)
            for own in list_own_clones(ledger, repository.repository_id, signer.private_key)
        ]
        is_first_statement = any(own.state.timezone is None for own in own_clones)
        if is_first_statement:
            shared = _load_version_1_statements(ledger, own_clones)
            prepare_first_statement(ledger, own_clones, signer.private_key, query.calendar, shared)
        _advance_revisions(own_clones, earlier)
        clone_id = signer.workspace.clone.clone_id if signer.workspace.clone else None
        current = next((own for own in own_clones if own.clone.clone_id == clone_id), None)
        person = _select_person(ledger, current, own_clones, earlier)
        sections = build_own_sections(ledger, own_clones, query.period, person)
        for own in own_clones:
            if not own.state.is_anonymous:
                own.state.person = own.clone.person or own.state.person or person
                set_person(ledger, own.clone.clone_id, own.state.person)
            own.state.is_shared |= is_for_ref
            save_clone_state(ledger, own.clone, signer.private_key, own.state)
    if is_first_statement:  # a deleted clone's zone and key could not be recovered
        refresh_backup(ledger)
    repository_hash = compute_repository_hash(repository.repository_id)
    draft = Statement(
        fingerprint=compute_signer_fingerprint(signer.statement_key),
        person=person,
        repository_hash=repository_hash,
        alias_hashes=sorted(repository.address_hashes),
        root_hash=repository.root_hash,
        timezone=(current or own_clones[-1]).state.timezone or query.calendar.zone_name,
        since=query.period.first_day,
        until=query.period.last_day,
        sections=sections,
        tombstones=tombstones,
    )
    clone_keys = {own.state.name: own.state.key for own in own_clones}
    return build_statement(signer.statement_key, draft, clone_keys, earlier)


def _replace_forgotten_key(ledger: Ledger, own: OwnClone, forgotten_names: set[str]) -> OwnClone:
    """A restored ledger may hold a forgotten key. If the clone is on again, it needs a new one."""
    is_measured = get_open_interval_start(ledger, own.clone.location_id) is not None
    if is_measured and own.state.name in forgotten_names and is_clone_present(own.clone):
        return own._replace(state=create_clone_state())
    return own


def _advance_revisions(own_clones: Sequence[OwnClone], earlier: Sequence[Statement]) -> None:
    states = {own.state.name: own.state for own in own_clones}
    for statement in earlier:
        for section in statement.sections:
            if state := states.get(section.clone):
                state.revision = max(state.revision, section.revision)
    for state in states.values():
        state.revision += 1


def _select_person(
    ledger: Ledger,
    current: OwnClone | None,
    own_clones: Sequence[OwnClone],
    earlier: Sequence[Statement],
) -> str | None:
    siblings = [own.clone for own in own_clones]
    if current is None:
        return resolve_person(None, None, siblings)
    state = current.state
    person = resolve_person(current.clone, state, siblings)
    if person or state.is_anonymous or load_supplied_key() or not earlier:
        return person
    # 0.2.0 kept no record of --anonymous, so its missing name is restored only in a rebuilt ledger.
    return earlier[-1].person if not state.has_version_1_id or list_coverage_gaps(ledger) else None


def _load_version_1_statements(ledger: Ledger, own_clones: Sequence[OwnClone]) -> list[Statement]:
    statements: list[Statement] = []
    for own in own_clones:
        if own.state.has_version_1_id and is_clone_present(own.clone):
            shared_refs = [
                r for o in own_clones for r in list_shared_refs(ledger, o.clone.clone_id)
            ]
            commit_ids = refs.list_refs(own.clone.path, *shared_refs)
            entries = refs.read_statements(own.clone.path, commit_ids)
            statements += [entry for entry in entries if isinstance(entry, Statement)]
    return statements
