"""The hashes by which a statement names its repository, and matching them to local clones."""

import os
from collections.abc import Sequence
from functools import cached_property

from gitmeter.git.origin import canonicalize_origin, list_transport_spellings
from gitmeter.git.process import read_git_output
from gitmeter.git.repository import get_clone_directory
from gitmeter.git.repository_id import find_root_commit, normalize_remote_url
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.former_origins import list_former_origins
from gitmeter.model.repository_ids import COMMIT_ID_PREFIX
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.statements.keys import compute_repository_hash
from gitmeter.statements.remote_records import list_remote_records
from gitmeter.statements.schema import Statement
from gitmeter.workspace import Workspace, get_origin_id, get_repository_id


class LocalRepository:
    """A repository as one local clone knows it. Git runs only when a property needs it."""

    def __init__(
        self, ledger: Ledger, repository_id: str, origin_id: str, git_directory: str | None
    ) -> None:
        self.repository_id = repository_id
        self.git_directory = git_directory  # None if the clone has been deleted
        clones = list_clones_in_scope(ledger, repository_id)
        clone_ids = {clone.clone_id for clone in clones}
        self._origin_ids = [repository_id, origin_id, *(c.origin_id for c in clones)]
        self.origin_hashes = _compute_hashes(self._origin_ids)
        self.former_hashes = _compute_hashes(
            [
                origin.origin_id
                for origin in list_former_origins(ledger)
                if origin.clone_id in clone_ids
            ]
        )

    @cached_property
    def upstream_hashes(self) -> set[str]:
        """A fork's remote `upstream` is the repository that teammates call origin."""
        directory = self.git_directory
        if directory and (
            url := read_git_output(directory, "remote", "get-url", "upstream").strip()
        ):
            return _compute_hashes([normalize_remote_url(url, get_clone_directory(directory))])
        return set()

    @cached_property
    def root_hash(self) -> str | None:
        """None in a shallow clone, whose oldest commit is not the root."""
        if self.git_directory and not os.path.exists(os.path.join(self.git_directory, "shallow")):
            root_commit = find_root_commit(self.git_directory)
            return compute_repository_hash(COMMIT_ID_PREFIX + root_commit) if root_commit else None
        return None

    @property
    def address_hashes(self) -> set[str]:
        return self.origin_hashes | self.former_hashes | self.upstream_hashes

    def is_related(self, statement: Statement) -> bool:
        """Whether `statement` shares an address, past or present, or the root commit."""
        hashes = {statement.repository_hash, *statement.alias_hashes, statement.root_hash} - {None}
        return (
            not hashes.isdisjoint(self.address_hashes)
            or self.root_hash in hashes
            or statement.repository_hash in self._transport_hashes
        )

    @cached_property
    def _transport_hashes(self) -> set[str]:
        """Version 1 has only the hash of its author's spelling, and no root commit."""
        spellings = (s for i in set(self._origin_ids) for s in list_transport_spellings(i))
        return set(map(compute_repository_hash, spellings))

    def matches_ref(self, ref: str, statement: Statement) -> bool:
        """Whether the statement in this clone's `ref` is for this repository.

        One that `sync` fetched from the project's remote is, unless its root commit is another.
        """
        if statement.repository_hash in self.origin_hashes or self.is_related(statement):
            return True
        if self.git_directory is None or (statement.root_hash and self.root_hash):
            return False
        records = list_remote_records(self.git_directory)
        return any(record.is_project and ref in record.refs for record in records)


def create_local_repository(ledger: Ledger, workspace: Workspace) -> LocalRepository:
    repository_id, origin_id = get_repository_id(workspace), get_origin_id(workspace)
    return LocalRepository(ledger, repository_id, origin_id, workspace.repository.common_directory)


def _compute_hashes(repository_ids: Sequence[str]) -> set[str]:
    """Version 1 hashed an origin as it was spelled, so both forms are included."""
    spellings = {*repository_ids, *map(canonicalize_origin, set(repository_ids))}
    return set(map(compute_repository_hash, spellings))


def find_file_repository(
    statement: Statement, repositories: Sequence[LocalRepository]
) -> LocalRepository | None:
    """Return the best match in `repositories`, and the earlier of two equal ones.

    An origin precedes a root commit, so two projects that began from one template stay two.
    """
    for repository in repositories:
        if statement.repository_hash in repository.origin_hashes or (
            repository is repositories[0]
            and statement.repository_hash in repository.upstream_hashes
        ):
            return repository
    return next((r for r in repositories if r.is_related(statement)), None)
