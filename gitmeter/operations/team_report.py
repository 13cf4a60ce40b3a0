"""Finding the statements of a team report."""

import os
from collections.abc import Collection, Sequence

from gitmeter.core.errors import UsageError
from gitmeter.git.repository import discover_repository
from gitmeter.ledger.clones import list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.model.records import UsageRecord
from gitmeter.operations.queries import QueryContext
from gitmeter.statements.clone_keys import is_clone_present
from gitmeter.statements.repositories import LocalRepository, create_local_repository
from gitmeter.statements.sources import LoadedStatements, load_statement_files, load_statement_refs
from gitmeter.statements.team_usage import TeamUsage, compute_team_usage
from gitmeter.workspace import Workspace, load_workspace


def load_team_usage(
    context: QueryContext,
    axes: Collection[str],
    own_records: list[UsageRecord],
    include_refs: bool,
    statement_paths: Sequence[str],
    repository_paths: Sequence[str],
) -> TeamUsage:
    """Merge `own_records` with `statement_paths` and, if `include_refs`, with the clones' refs.

    An invalid file is an error, whereas an invalid ref is only skipped.
    """
    ledger, query = context.ledger, context.query
    repositories = _list_repositories(ledger, context.workspace, repository_paths)
    loaded = LoadedStatements([], [])
    file_entries = load_statement_files(statement_paths, repositories, query.repository_id)
    if include_refs:
        loaded = load_statement_refs(repositories, query.repository_id)
    loaded.entries.extend(file_entries)
    return compute_team_usage(ledger, query, axes, own_records, loaded)


def _list_repositories(
    ledger: Ledger, workspace: Workspace | None, paths: Sequence[str]
) -> list[LocalRepository]:
    """Return the current clone, then those at `paths`, then the others that the ledger knows."""
    workspaces = [workspace] if workspace else []
    workspaces += [_load_workspace_at(ledger, path) for path in paths]
    repositories = [create_local_repository(ledger, entry) for entry in workspaces]
    listed_keys = {(r.repository_id, r.git_directory) for r in repositories}
    for clone in list_clones(ledger):
        git_directory = clone.path if is_clone_present(clone) else None
        if (clone.repository, git_directory) not in listed_keys:
            listed_keys.add((clone.repository, git_directory))
            repositories.append(
                LocalRepository(ledger, clone.repository, clone.origin_id, git_directory)
            )
    return repositories


def _load_workspace_at(ledger: Ledger, path: str) -> Workspace:
    repository = discover_repository(path) if os.path.isdir(path) else None
    if repository is None:
        raise UsageError(
            f'Invalid --repo "{path}": not a git repository. Give the path of a clone.'
        )
    return load_workspace(ledger, repository)
