"""Replacing a remote's statement without losing what another machine has just pushed."""

import random
import time
from collections.abc import Callable, Sequence

from gitmeter.core.errors import GitmeterError
from gitmeter.statements import refs, remotes
from gitmeter.statements.builder import SignedStatement
from gitmeter.statements.remotes import Remote
from gitmeter.statements.schema import Statement

MAX_PUSH_ATTEMPTS = 50
MAX_UNCHANGED_ATTEMPTS = 5  # a ref that stays locked without changing is not being pushed to
RETRY_SECONDS = 0.05
MAX_RETRY_SECONDS = 3.0

type StatementBuilder = Callable[[Sequence[Statement]], SignedStatement]


def read_earlier_statement(git_directory: str, ref: str, commit_id: str | None) -> list[Statement]:
    """Return the statement in `commit_id` if it is valid. Raise if replacing it could lose rows."""
    for entry in refs.read_statements(git_directory, {ref: commit_id} if commit_id else {}):
        if isinstance(entry, Statement):
            return [entry]
        if entry.is_newer_version:
            raise GitmeterError(f"Cannot update {ref}: {entry.cause}. Upgrade gitmeter.")
    return []


def push_with_lease(
    remote: Remote, ref: str, remote_id: str | None, build: StatementBuilder
) -> SignedStatement:
    """Push what `build` makes of the remote's statement, again whenever that has changed."""
    unchanged_count = 0
    for attempt in range(MAX_PUSH_ATTEMPTS):
        statement = build(read_earlier_statement(remote.git_directory, ref, remote_id))
        commit_id = refs.commit_statement(remote.git_directory, ref, statement.data)
        failure = remotes.push_statement(remote, ref, commit_id, remote_id)
        if failure is None:
            return statement
        time.sleep(random.uniform(0, min(RETRY_SECONDS * 2**attempt, MAX_RETRY_SECONDS)))
        try:
            expected_id, remote_id = remote_id, remotes.fetch_own_ref(remote, ref)
        except GitmeterError:
            raise failure.error from None
        unchanged_count = unchanged_count + 1 if remote_id == expected_id else 0
        if remote_id == commit_id:
            return statement
        if unchanged_count >= (MAX_UNCHANGED_ATTEMPTS if failure.is_contention else 1):
            refs.commit_statement(remote.git_directory, ref, statement.data)
            raise failure.error
    raise GitmeterError(
        f"Cannot push {ref} to {remote.label}: other jobs changed it {MAX_PUSH_ATTEMPTS} times in "
        "a row. Run `git meter sync` again."
    )
