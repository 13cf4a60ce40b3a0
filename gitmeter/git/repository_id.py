"""The id that all clones of one repository share: its origin, or else its root commit."""

import os
import re

from gitmeter.git.process import read_git_output
from gitmeter.git.repository import get_clone_directory
from gitmeter.model.repository_ids import (
    CLONE_ID_PREFIX,
    COMMIT_ID_PREFIX,
    remove_credentials,
    remove_query,
)

_URL_PATTERN = (
    r"(?s)(?!file:)[\w+.-]+://(?:.*@)?(?P<host>[^/@]*?)(?::\d*)?(?P<path>/[^?#]*)?(?:[?#].*)?"
)
_HELPER_PATTERN = r"(?s)(?P<host>[\w+.-]+):(?P<path>:.*)"
_SCP_ADDRESS_PATTERN = r"(?s)(?:[^/]*@)?(?P<host>[^/:@]{2,}):(?!//)(?P<path>.*)"


def read_repository_id(common_directory: str, clone_id: str, stored_id: str | None = None) -> str:
    """Return the clone's repository id, which is derived from `clone_id` as a last resort.

    Finding the root commit walks all history, so a `stored_id` that names a commit is reused.
    """
    if url := read_git_output(common_directory, "remote", "get-url", "origin").strip():
        if address := normalize_remote_url(url, get_clone_directory(common_directory)):
            return address
    elif stored_id and stored_id.startswith(COMMIT_ID_PREFIX):
        return stored_id
    elif root_commit := find_root_commit(common_directory):
        return COMMIT_ID_PREFIX + root_commit
    return CLONE_ID_PREFIX + clone_id


def normalize_remote_url(url: str, base_directory: str) -> str:
    """Return `url` without its scheme, credentials, port and `.git` suffix.

    A relative path is resolved against `base_directory`.
    """
    url = remove_query(url)
    patterns = (_HELPER_PATTERN, _URL_PATTERN, _SCP_ADDRESS_PATTERN)
    if match := next(filter(None, (re.fullmatch(pattern, url) for pattern in patterns)), None):
        address = f"{match['host'].lower()}/{(match['path'] or '').lstrip('/')}"
    else:
        address = os.path.realpath(os.path.join(base_directory, url.removeprefix("file://")))
    address = os.fsencode(address).decode(errors="replace")
    return remove_credentials(address.rstrip("/").removesuffix(".git").rstrip("/"))


def find_root_commit(common_directory: str) -> str | None:
    for revisions in (("HEAD", "--"), ("--branches",)):
        output = read_git_output(
            common_directory, "rev-list", "--max-parents=0", "--first-parent", *revisions
        )
        if commits := output.split():
            return commits[-1]
    return None
