"""Discovery of a directory's repository, and its worktrees and branches."""

import os
import re
from hashlib import sha256
from typing import NamedTuple

from gitmeter.core.errors import GitmeterError
from gitmeter.git.dot_git import SHARED_BRANCHES
from gitmeter.git.process import extract_error_message, read_git_output, run_git

HEADS_PREFIX = "refs/heads/"


class Repository(NamedTuple):
    """A clone as seen from one of its worktrees. All paths are real paths."""

    common_directory: str  # shared by all worktrees
    git_directory: str  # private to this worktree
    worktree_root: str | None  # None in a bare repository, and inside a git directory


def discover_repository(directory: str | None = None) -> Repository | None:
    """Return the repository of `directory`, or else the one that git's environment selects."""
    result = run_git(
        *(("-C", directory) if directory else ()),
        *("rev-parse", "--path-format=absolute"),
        *("--git-common-dir", "--git-dir", "--show-toplevel"),
        inherit_environment=not directory,
    )
    paths = [os.path.realpath(line) for line in os.fsdecode(result.stdout).split("\n") if line]
    if len(paths) >= 2:  # without a worktree, git fails after it has printed the first two
        common_directory, git_directory, *roots = paths
        repository = Repository(common_directory, git_directory, roots[0] if roots else None)
        if not directory and "GIT_DIR" in os.environ:
            return _correct_worktree_root(repository)
        return repository
    if b"not a git repository" in result.stderr:
        return None
    if remedy := re.search(rb"git config --global --add safe\.directory .*", result.stderr):
        raise GitmeterError(
            "Git does not trust this repository, because another user owns it. "
            f"If you trust it, run `{os.fsdecode(remedy[0])}`."
        )
    raise GitmeterError(
        f"Git cannot open this repository: {extract_error_message(result)}. Fix that first."
    )


def _correct_worktree_root(repository: Repository) -> Repository:
    """Under GIT_DIR, git reports any current directory as the root, which a client would not."""
    for root in (repository.worktree_root, os.path.dirname(repository.git_directory)):
        candidate = discover_repository(root) if root else None
        if candidate and candidate.git_directory == repository.git_directory:
            return candidate
    return repository._replace(worktree_root=None)


def require_repository() -> Repository:
    if repository := discover_repository():
        return repository
    raise GitmeterError(
        "The current directory is not a git repository. Run the command inside a clone."
    )


def find_candidate_root(directory: str) -> str | None:
    """Return the nearest directory at or above `directory` where git could find a repository."""
    while not any(os.path.lexists(os.path.join(directory, name)) for name in (".git", "HEAD")):
        directory, name = os.path.split(directory)
        if not name:
            return None
    return directory


def find_superproject(repository: Repository) -> Repository | None:
    root = repository.worktree_root
    # Without a repository somewhere above, there is no need to start git.
    if root is None or find_candidate_root(os.path.dirname(root)) is None:
        return None
    output = run_git("-C", root, "rev-parse", "--show-superproject-working-tree").stdout
    return discover_repository(os.fsdecode(output.removesuffix(b"\n"))) if output else None


def get_clone_directory(common_directory: str) -> str:
    """Return the parent of a directory named `.git`, and any other common directory unchanged."""
    parent, name = os.path.split(common_directory)
    return parent if name == ".git" else common_directory


def find_main_worktree(repository: Repository) -> str | None:
    """Return the root of the main worktree, or of the current one if the clone has no main one."""
    common_directory = repository.common_directory
    if repository.git_directory == common_directory and repository.worktree_root:
        return repository.worktree_root
    clone_directory = get_clone_directory(common_directory)
    if clone_directory == common_directory or _is_bare(common_directory):
        return repository.worktree_root
    return clone_directory


def _is_bare(common_directory: str) -> bool:
    return read_git_output(common_directory, "config", "--type=bool", "core.bare") == "true\n"


def get_worktree_id(repository: Repository) -> str:
    """Return "" for the main worktree, and a hex digest for a linked one. Ledgers store it."""
    if repository.git_directory == repository.common_directory:
        return ""
    return sha256(os.fsencode(os.path.basename(repository.git_directory))).hexdigest()[:16]


def list_worktree_roots(repository: Repository) -> list[str]:
    """Return the real path of each worktree that exists, the main one first."""
    roots = []
    if repository.worktree_root and repository.git_directory == repository.common_directory:
        roots.append(repository.worktree_root)
    if not roots or os.path.isdir(os.path.join(repository.common_directory, "worktrees")):
        for root in _list_worktree_attribute(repository.git_directory, "worktree"):
            if os.path.lexists(os.path.join(root, ".git")):
                roots.append(root)
    return list(dict.fromkeys(map(os.path.realpath, roots)))


def _list_worktree_attribute(git_directory: str, attribute: str) -> list[str]:
    """Return the value of `attribute` for each worktree that has it in `git worktree list`."""
    output = run_git("--git-dir", git_directory, "worktree", "list", "--porcelain").stdout
    return re.findall(f"^{attribute} (.*)$", os.fsdecode(output), re.MULTILINE)


def get_current_branch(repository: Repository) -> str | None:
    """Return None on a detached HEAD."""
    ref = read_git_output(repository.git_directory, "symbolic-ref", "-q", "HEAD").rstrip("\n")
    return ref.removeprefix(HEADS_PREFIX) or None


def is_shared_branch(repository: Repository, name: str) -> bool:
    if name in SHARED_BRANCHES:
        return True
    default_ref = read_git_output(
        repository.git_directory, "symbolic-ref", "-q", "refs/remotes/origin/HEAD"
    )
    return default_ref == f"refs/remotes/origin/{name}\n"


def list_branches(git_directory: str) -> set[str]:
    """Return the local branches, including those that are checked out but have no commit yet."""
    output = read_git_output(git_directory, "for-each-ref", "--format=%(refname)", HEADS_PREFIX)
    refs = output.split("\n") + _list_worktree_attribute(git_directory, "branch")
    return {ref.removeprefix(HEADS_PREFIX) for ref in refs if ref}
