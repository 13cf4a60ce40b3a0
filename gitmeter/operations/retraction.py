"""The part of `sync` that removes the rows of forgotten clones from a remote."""

import os
from collections.abc import Sequence
from functools import partial

from gitmeter.consent.signing_key import KEY_BYTES, load_private_key
from gitmeter.ledger.connection import Ledger
from gitmeter.statements import keys, refs, remotes, tombstones
from gitmeter.statements.builder import SignedStatement, build_statement
from gitmeter.statements.leased_push import push_with_lease, read_earlier_statement
from gitmeter.statements.remote_records import load_remote_record
from gitmeter.statements.remotes import Remote
from gitmeter.statements.repositories import LocalRepository, create_local_repository
from gitmeter.statements.schema import Statement, Tombstone
from gitmeter.workspace import (
    Workspace,
    get_origin_id,
)


def publish_tombstones(
    ledger: Ledger, workspace: Workspace, remote: Remote, pushed_ref: str | None
) -> list[str]:
    """Drop forgotten clones from each ref whose key is at hand, and return those refs.

    `pushed_ref` has the tombstones already.
    """
    repository = create_local_repository(ledger, workspace)
    pending_tombstones = tombstones.list_tombstones(ledger, repository)
    if not pending_tombstones:
        return []
    statement_keys = tombstones.load_retraction(remote.git_directory).statement_keys
    if supplied_key := keys.load_supplied_key():
        statement_keys.append(supplied_key)
    if private_key := load_private_key():
        statement_keys.append(keys.derive_statement_key(private_key, get_origin_id(workspace)))
    statement_keys = statement_keys or [os.urandom(KEY_BYTES)]  # any key can carry a tombstone
    statement_keys = [k for k in statement_keys if refs.get_statement_ref(k) != pushed_ref]
    retracted_refs: list[str] = []
    is_published = pushed_ref is not None
    for statement_key in dict.fromkeys(statement_keys):
        ref = refs.get_statement_ref(statement_key)
        remote_id = remotes.fetch_own_ref(remote, ref)
        earlier = read_earlier_statement(remote.git_directory, ref, remote_id)
        published_names = {t.clone for statement in earlier for t in statement.tombstones}
        missing = [t for t in pending_tombstones if t.clone not in published_names]
        if missing and (earlier or (not is_published and _has_published_rows(remote, missing))):
            build = partial(_build_retraction, statement_key, repository, pending_tombstones)
            retracted_refs.append(push_with_lease(remote, ref, remote_id, build).ref)
        is_published |= bool(retracted_refs) or not missing
    if is_published:  # otherwise the rows may be on another remote
        tombstones.delete_retraction(remote.git_directory)
    return retracted_refs


def _has_published_rows(remote: Remote, pending_tombstones: Sequence[Tombstone]) -> bool:
    """Return whether the remote has rows of these clones and no tombstone, under any key."""
    remote_refs = load_remote_record(remote.git_directory, remote.label).refs
    commit_ids_by_ref = refs.list_refs(remote.git_directory, refs.REF_PREFIX)
    commit_ids_by_ref = {r: commit_ids_by_ref[r] for r in remote_refs if r in commit_ids_by_ref}
    listed_names, forgotten_names = set(), set()
    for statement in refs.read_statements(remote.git_directory, commit_ids_by_ref):
        if isinstance(statement, Statement):
            listed_names |= {s.clone for s in statement.all_sections}
            forgotten_names |= {tombstone.clone for tombstone in statement.tombstones}
    return any(
        not listed_names.isdisjoint([tombstone.clone, *(r.clone for r in tombstone.replaces)])
        for tombstone in pending_tombstones
        if tombstone.clone not in forgotten_names
    )


def _build_retraction(
    statement_key: bytes,
    repository: LocalRepository,
    pending_tombstones: list[Tombstone],
    earlier: Sequence[Statement],
) -> SignedStatement:
    """Return the earlier statement without the forgotten clones, and with no name of its own."""
    draft = Statement(
        fingerprint=keys.compute_signer_fingerprint(statement_key),
        repository_hash=keys.compute_repository_hash(repository.repository_id),
        root_hash=repository.root_hash,
        tombstones=pending_tombstones,
    )
    return build_statement(statement_key, draft, {}, earlier)
