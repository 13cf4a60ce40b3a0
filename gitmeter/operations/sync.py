"""`sync`: fetching the team's statements, and pushing the user's with a lease."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.git.repository import require_repository
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger.connection import open_ledger
from gitmeter.operations.own_statement import (
    prepare_signer,
    sign_own_statement,
)
from gitmeter.operations.queries import FilterOptions, QueryContext, prepare_query
from gitmeter.operations.retraction import publish_tombstones
from gitmeter.operations.sharing import record_shared_ref
from gitmeter.statements import keys, refs, remotes
from gitmeter.statements.builder import SignedStatement
from gitmeter.statements.leased_push import push_with_lease, read_earlier_statement
from gitmeter.statements.remote_records import load_remote_record, save_remote_record
from gitmeter.statements.remotes import Remote
from gitmeter.workspace import (
    UnmeasuredReason,
    Workspace,
    get_unmeasured_reason,
    sync_workspace,
)


class SyncResult(NamedTuple):
    remote: Remote
    fetched_count: int  # the statements that the remote had
    statement: SignedStatement | None = None  # None unless the user's statement was pushed
    context: QueryContext | None = None
    is_first_push: bool = False
    retracted_refs: Sequence[str] = ()  # rewritten only to drop forgotten clones
    unmeasured_reason: UnmeasuredReason | None = None


def sync_statements(
    remote_name: str | None, is_fetch_only: bool, listener: ProgressListener
) -> SyncResult:
    """Fetch, and push unless `is_fetch_only`. An unmeasured clone pushes only tombstones."""
    ledger = open_ledger()
    workspace = sync_workspace(ledger, require_repository())
    # A submodule that is measured as part of its superproject syncs with the superproject's remote.
    remote = remotes.resolve_remote(workspace.repository, remote_name)
    if is_fetch_only:
        return SyncResult(remote, len(remotes.fetch_statements(remote)))
    keys.load_supplied_key()  # an invalid one is reported before any transfer
    if workspace.measured_since_ms is None:
        result = SyncResult(remote, len(remotes.fetch_statements(remote)))
        result = result._replace(unmeasured_reason=get_unmeasured_reason(ledger, workspace))
    else:
        result = _publish_own_statement(workspace, remote, listener)
    pushed_ref = result.statement.ref if result.statement else None
    return result._replace(retracted_refs=publish_tombstones(ledger, workspace, remote, pushed_ref))


def _publish_own_statement(
    workspace: Workspace, remote: Remote, listener: ProgressListener
) -> SyncResult:
    signer = prepare_signer(prepare_query(FilterOptions(), workspace.repository, listener))
    git_directory, ref = remote.git_directory, refs.get_statement_ref(signer.statement_key)
    local_id = refs.list_refs(git_directory, ref).get(ref)
    commit_ids_by_ref = remotes.fetch_statements(remote)
    remote_id = commit_ids_by_ref.get(ref)
    if remote.push_source != remote.name:
        remote_id = remotes.fetch_own_ref(remote, ref)
    # The local statement restores the rows that a forced push or a deleted ref has lost.
    local = read_earlier_statement(git_directory, ref, local_id) if local_id != remote_id else []
    record_shared_ref(signer)
    statement = push_with_lease(
        remote, ref, remote_id, lambda earlier: sign_own_statement(signer, [*local, *earlier])
    )
    record = load_remote_record(git_directory, remote.label)
    is_first_push = not record.has_published
    record.has_published, record.refs = True, sorted({*record.refs, ref})
    save_remote_record(git_directory, remote.label, record)
    return SyncResult(remote, len(commit_ids_by_ref), statement, signer.context, is_first_push)
