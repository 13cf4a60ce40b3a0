"""The part of `forget` that concerns statements: local refs, clone keys and tombstones."""

from typing import NamedTuple

from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.consent.signing_key import load_private_key
from gitmeter.git.repository import Repository
from gitmeter.git.repository_id import read_repository_id
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.statement_state import list_shared_refs
from gitmeter.operations.erasure_plan import ErasurePlan
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.statements import clone_files, refs, tombstones
from gitmeter.statements.clone_keys import (
    KEY_FILE_PATTERN,
    CloneState,
    find_unlisted_state,
    load_clone_state,
)
from gitmeter.statements.keys import derive_statement_key
from gitmeter.statements.remote_records import RECORD_FILE_PATTERN
from gitmeter.statements.repositories import LocalRepository
from gitmeter.statements.signing import sign_tombstone
from gitmeter.workspace import require_identity


class StatementErasure(NamedTuple):
    has_tombstone: bool  # the next `sync` removes rows from the remote
    unreachable_refs: list[str]  # shared, and no tombstone will remove their rows


def erase_statements(plan: ErasurePlan) -> StatementErasure:
    """Leave a tombstone for each clone that was shared, then delete its refs and its key."""
    private_key = load_private_key()
    shared_clones = [
        clone
        for target in plan.targets
        for clone in {location.clone_id: location for location in target.locations}.values()
        if _store_tombstone(plan.ledger, clone, private_key)
    ]
    shared_ids = {clone.repository for clone in shared_clones}
    unreachable_refs = {
        ref
        for clone in shared_clones
        for ref in _list_unreplaced_refs(plan.ledger, clone, private_key)
    }
    retracted_ids = set()
    has_tombstone = bool(shared_clones) and not plan.erases_ledger
    for target in plan.targets:
        if target.repository is None:
            continue
        git_directory = target.repository.common_directory
        if target.locations:
            clone = target.locations[-1]
            if _write_retraction(plan, clone, git_directory, private_key):
                retracted_ids.add(clone.repository)
                has_tombstone |= clone.repository in shared_ids
            for ref in _list_own_refs(plan.ledger, clone, private_key):
                refs.delete_ref(git_directory, ref)
        elif (state := find_unlisted_state(target.repository, private_key)) and state.is_shared:
            _retract_unlisted_clone(plan, target.repository, state, private_key)
            has_tombstone = True
        _delete_clone_files(git_directory)
    unreachable_refs |= {
        ref
        for clone in shared_clones
        if plan.erases_ledger and clone.repository not in retracted_ids
        for ref in _list_own_refs(plan.ledger, clone, private_key)
    }
    return StatementErasure(has_tombstone, sorted(unreachable_refs))


def _list_siblings(ledger: Ledger, clone: Clone) -> list[Clone]:
    return list_clones_in_scope(ledger, clone.repository)


def _list_own_refs(ledger: Ledger, clone: Clone, private_key: bytes | None) -> set[str]:
    """Return the refs that any clone of the repository has shared, since each holds all clones."""
    siblings = _list_siblings(ledger, clone)
    own_refs = {ref for sibling in siblings for ref in list_shared_refs(ledger, sibling.clone_id)}
    if private_key:  # a rebuilt ledger does not know the ref
        ref = refs.get_statement_ref(derive_statement_key(private_key, clone.origin_id))
        own_refs |= refs.list_refs(clone.path, ref).keys()
    return own_refs


def _list_unreplaced_refs(ledger: Ledger, clone: Clone, private_key: bytes | None) -> set[str]:
    """Return the clone's version 1 refs whose key is lost or was derived from an unknown origin."""
    state = load_clone_state(ledger, clone, private_key)
    if state.timezone is not None:  # it has had a version 2 statement
        return {refs.REF_PREFIX + key for part in state.parts for key in part.duplicates}
    replaced_refs = {refs.REF_PREFIX + compute_key_fingerprint(r.key) for r in state.replaces}
    return _list_own_refs(ledger, clone, private_key) - replaced_refs


def _store_tombstone(ledger: Ledger, clone: Clone, private_key: bytes | None) -> bool:
    """Store the clone's tombstone if a ref may hold its rows, and return whether one may."""
    state = load_clone_state(ledger, clone, private_key)
    if not (state.is_shared or (state.replaces and _list_own_refs(ledger, clone, private_key))):
        return False
    repository = LocalRepository(ledger, clone.repository, clone.origin_id, None)
    tombstones.store_tombstone(ledger, repository, sign_tombstone(state.key, state.replaces))
    return True


def _write_retraction(
    plan: ErasurePlan, clone: Clone, git_directory: str, private_key: bytes | None
) -> bool:
    """Copy the tombstones to the clone, with the statement key if the user's key is erased."""
    repository = LocalRepository(plan.ledger, clone.repository, clone.origin_id, git_directory)
    retraction = tombstones.Retraction(tombstones.list_tombstones(plan.ledger, repository))
    if not retraction.tombstones:
        return False
    if plan.erases_ledger and private_key:
        origin_ids = {sibling.origin_id for sibling in _list_siblings(plan.ledger, clone)}
        retraction.statement_keys = [derive_statement_key(private_key, o) for o in origin_ids]
    tombstones.add_retraction(git_directory, retraction)
    return True


def _retract_unlisted_clone(
    plan: ErasurePlan, repository: Repository, state: CloneState, private_key: bytes | None
) -> None:
    """Write the tombstone of a clone that a lost ledger shared, and delete its ref."""
    git_directory = repository.common_directory
    retraction = tombstones.Retraction([sign_tombstone(state.key, state.replaces)])
    if private_key:
        origin_id = read_repository_id(git_directory, require_identity(repository).location_id)
        statement_key = derive_statement_key(private_key, origin_id)
        refs.delete_ref(git_directory, refs.get_statement_ref(statement_key))
        retraction.statement_keys = [statement_key] if plan.erases_ledger else []
    tombstones.add_retraction(git_directory, retraction)


def _delete_clone_files(git_directory: str) -> None:
    """Another user's key is restored from their ledger at their next statement."""
    for pattern in (KEY_FILE_PATTERN, RECORD_FILE_PATTERN):
        for path in clone_files.list_clone_files(git_directory, pattern):
            clone_files.delete_clone_file(path)
