"""Comparing what a client recorded of a call's repository with a clone.

A match alone grants nothing, since every clone of a repository matches. A mismatch rules one out.
"""

from functools import cache

from gitmeter.consent.git_evidence import read_object_types
from gitmeter.git.origin import canonicalize_origin
from gitmeter.git.reflog import is_commit_id
from gitmeter.git.repository import get_clone_directory
from gitmeter.git.repository_id import normalize_remote_url
from gitmeter.ledger.clones import Clone
from gitmeter.model.calls import RecordedRepository


class RepositoryMatcher:
    """Use one instance for one ingest."""

    def __init__(self) -> None:
        self._has_origin = cache(_has_origin)
        self._has_commit = cache(_has_commit)

    def is_same_repository(self, recorded: RecordedRepository | None, clone: Clone) -> bool:
        """Whether `clone` has the recorded origin or the recorded commit.

        Either alone can differ in the same clone, after `git remote set-url` or `git gc`.
        """
        return recorded is not None and (
            self._has_origin(clone.path, clone.repository, recorded.origin_url)
            or self._has_commit(clone.path, recorded.commit_id)
        )

    def is_other_repository(self, recorded: RecordedRepository | None, clone: Clone) -> bool:
        """Whether an origin is recorded, and `clone` is present and does not match."""
        if not (recorded and recorded.origin_url) or clone.missing_since_ms is not None:
            return False
        return not self.is_same_repository(recorded, clone)


def _has_origin(common_directory: str, repository_id: str, origin_url: str | None) -> bool:
    if not origin_url or "\0" in origin_url:
        return False
    origin_id = normalize_remote_url(origin_url, get_clone_directory(common_directory))
    return canonicalize_origin(origin_id) == repository_id


def _has_commit(common_directory: str, commit_id: str | None) -> bool:
    if not (commit_id and is_commit_id(commit_id)):
        return False
    return read_object_types(common_directory, [commit_id])[0] == "commit"
