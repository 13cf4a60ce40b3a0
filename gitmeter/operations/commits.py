"""`trailer`, and the subjects of the commits in a result."""

from typing import NamedTuple

from gitmeter.clients.registry import get_current_session_id
from gitmeter.git.dot_git import get_rebasing_branch
from gitmeter.git.repository import get_current_branch, get_worktree_id, require_repository
from gitmeter.git.revisions import read_commit_subjects
from gitmeter.ingest.progress import ProgressListener
from gitmeter.model.commits import PENDING_HASH, PendingCommit
from gitmeter.model.records import UsageRecord, sum_records
from gitmeter.model.usage import UsageTotals
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.queries import QueryContext, prepare_query
from gitmeter.reports.query import CommitFilter, load_usage_records
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.workspace import NotMeasuredError, get_unmeasured_reason


class UncommittedUsage(NamedTuple):
    context: QueryContext
    branch: str | None  # None on a detached HEAD
    totals: UsageTotals


def query_uncommitted_usage(listener: ProgressListener) -> UncommittedUsage:
    """Ingest, then sum the calls that a commit made here and now would take."""
    context = prepare_query(FilterOptions(), require_repository(), listener)
    ledger, workspace = context.ledger, context.workspace
    assert workspace is not None
    if workspace.clone is None or workspace.measured_since_ms is None:
        raise NotMeasuredError(get_unmeasured_reason(ledger, workspace))
    repository = workspace.repository
    branch = get_current_branch(repository) or get_rebasing_branch(repository.git_directory)
    worktree_id = None if branch else get_worktree_id(repository)
    pending = PendingCommit(workspace.clone.clone_id, branch, worktree_id, get_current_session_id())
    query = context.query._replace(commits=CommitFilter((), frozenset([PENDING_HASH]), pending))
    return UncommittedUsage(context, branch, sum_records(load_usage_records(ledger, query)))


def load_commit_subjects(context: QueryContext, records: list[UsageRecord]) -> dict[str, str]:
    """Return the subjects of the commits of `records` that git still has.

    The current repository is asked first, and another clone only for what is still missing.
    """
    clone_ids_by_hash = {record.commit: record.clone_id for record in records if record.commit}
    subjects: dict[str, str] = {}
    current_directory = context.workspace and context.workspace.repository.common_directory
    if current_directory:
        subjects = read_commit_subjects(current_directory, clone_ids_by_hash)
    missing_hashes: dict[str, list[str]] = {}
    for commit_hash in clone_ids_by_hash.keys() - subjects.keys():
        missing_hashes.setdefault(clone_ids_by_hash[commit_hash], []).append(commit_hash)
    for clone in list_clones_in_scope(context.ledger, context.query.repository_id):
        if clone.missing_since_ms is None and clone.path != current_directory:
            subjects |= read_commit_subjects(clone.path, missing_hashes.get(clone.clone_id, ()))
    return subjects
