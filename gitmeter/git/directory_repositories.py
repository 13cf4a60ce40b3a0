"""The repository of a directory that a log names, which may no longer exist."""

import os
from contextlib import suppress
from functools import cache

from gitmeter.core.errors import GitmeterError
from gitmeter.git.repository import (
    Repository,
    discover_repository,
    find_candidate_root,
    find_superproject,
)


def find_common_directories(directories: list[str]) -> list[str | None]:
    """Return the git common directory of each of `directories`, or None where there is none."""
    discover_cached = cache(_discover_common_directory)
    roots = [find_candidate_root(path) if os.path.isabs(path) else None for path in directories]
    return [discover_cached(root) if root else None for root in roots]


def find_outermost_superproject(repository: Repository) -> Repository:
    """Return `repository` itself unless it is a submodule."""
    while superproject := find_superproject(repository):
        repository = superproject
    return repository


def _discover_common_directory(root: str) -> str | None:
    with suppress(GitmeterError):  # git distrusts it, or cannot open it
        if repository := discover_repository(root):
            return find_outermost_superproject(repository).common_directory
    return None
