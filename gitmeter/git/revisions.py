"""Revision ranges, and the subjects of commits."""

import re
from collections.abc import Collection

from gitmeter.core.errors import GitmeterError, UsageError
from gitmeter.git.process import extract_error_message, read_git_output, run_git
from gitmeter.git.repository import Repository

MAX_REWRITTEN_COMMITS = 5000
_NO_FETCH_OPTION = "--missing=allow-any"  # a partial clone would fetch an object that it lacks
# Spaces separate revisions, except within braces, as in `main@{2 days ago}`.
_REVISION_PATTERN = r"(?:\{[^}]*\}|\S)+"


def list_range_commits(repository: Repository, revision_range: str) -> list[str]:
    """Return the hashes that `git rev-list` gives for `revision_range`, such as "main..HEAD"."""
    revisions = re.findall(_REVISION_PATTERN, revision_range)
    remedy = "Give a revision range such as main..HEAD."
    if not revisions or any(revision.startswith("-") for revision in revisions):
        raise UsageError(f'Invalid --commits "{revision_range}": not a revision range. {remedy}')
    result = run_git("--git-dir", repository.git_directory, "rev-list", *revisions, "--")
    if result.returncode:
        cause = extract_error_message(result)
        raise GitmeterError(f'Invalid --commits "{revision_range}": {cause}. {remedy}')
    return result.stdout.decode().split()


def list_commits_between(git_directory: str, base: str, tip: str) -> list[str]:
    """Return the newest MAX_REWRITTEN_COMMITS hashes of `base`..`tip`, parents first."""
    options = (
        "--topo-order",
        "--reverse",
        f"--max-count={MAX_REWRITTEN_COMMITS}",
        _NO_FETCH_OPTION,
    )
    return read_git_output(git_directory, "rev-list", *options, f"{base}..{tip}", "--").split()


def read_commit_subjects(git_directory: str, hashes: Collection[str]) -> dict[str, str]:
    """Return the subject of each commit in `hashes` that the repository still has."""
    return format_commits(git_directory, hashes, "%s")


def format_commits(git_directory: str, hashes: Collection[str], template: str) -> dict[str, str]:
    """Expand the `git log` format `template` for each existing commit, in one process."""
    if not hashes:
        return {}
    output = read_git_output(
        git_directory,
        *("rev-list", "--no-walk=unsorted", "--encoding=UTF-8", f"--format={template}%x00"),
        *(_NO_FETCH_OPTION, "--ignore-missing", "--stdin"),
        stdin="".join(f"{commit_hash}\n" for commit_hash in hashes).encode(),
    )
    return dict(re.findall(r"commit (\w+)\n([^\0]*)\0", output))
