"""Statements as commits under refs/meter/, which an ordinary push or fetch does not transfer."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gitmeter.consent.signed_documents import MAX_DOCUMENT_BYTES, OVERSIZE_CAUSE
from gitmeter.core.errors import GitmeterError
from gitmeter.git.process import extract_error_message, read_git_output, run_git, stream_git_output
from gitmeter.statements.keys import compute_signer_fingerprint
from gitmeter.statements.schema import InvalidStatementError, SkippedRef, Statement
from gitmeter.statements.validation import NewerStatementError, parse_statement

REF_PREFIX = "refs/meter/"
STATEMENT_FILENAME = "statement.json"

_ANONYMOUS_IDENTITY = {
    "GIT_AUTHOR_NAME": "gitmeter",
    "GIT_AUTHOR_EMAIL": "gitmeter@invalid",
    "GIT_COMMITTER_NAME": "gitmeter",
    "GIT_COMMITTER_EMAIL": "gitmeter@invalid",
}


class _StatementBlob(NamedTuple):
    ref: str
    object_id: str
    size: int


def get_statement_ref(statement_key: bytes) -> str:
    return REF_PREFIX + compute_signer_fingerprint(statement_key)


def commit_statement(git_directory: str, ref: str, data: bytes) -> str:
    """Point `ref` at a commit that adds nothing to `data`: no email address, and no parent."""
    blob_id = _run_git_checked(git_directory, "hash-object", "-w", "--stdin", stdin=data)
    tree_entry = f"100644 blob {blob_id}\t{STATEMENT_FILENAME}\n"
    tree_id = _run_git_checked(git_directory, "mktree", stdin=tree_entry.encode())
    commit_id = _run_git_checked(
        git_directory, "commit-tree", "--no-gpg-sign", "-m", "gitmeter statement", tree_id
    )
    _run_git_checked(git_directory, "update-ref", ref, commit_id)
    return commit_id


def delete_ref(git_directory: str, ref: str) -> bool:
    """Delete `ref`, and return whether it existed."""
    if not list_refs(git_directory, ref):
        return False
    _run_git_checked(git_directory, "update-ref", "-d", ref)
    return True


def list_refs(git_directory: str, *patterns: str) -> dict[str, str]:
    """Return the commit id of each ref that matches one of `patterns`."""
    if not patterns:
        return {}
    arguments = ("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
    lines = read_git_output(git_directory, *arguments).split("\n")
    return dict(line.split(" ") for line in lines if line)


def read_statements(
    git_directory: str, commit_ids_by_ref: Mapping[str, str]
) -> Iterator[Statement | SkippedRef]:
    """Yield each ref's statement. Git decompresses the next ones while one is parsed."""
    blobs = []
    for entry in _list_blobs(git_directory, commit_ids_by_ref):
        if isinstance(entry, SkippedRef):
            yield entry
        else:
            blobs.append(entry)
    if not blobs:
        return
    stdin = "".join(f"{blob.object_id}\n" for blob in blobs).encode()
    arguments = ("--git-dir", git_directory, "cat-file", "--batch")
    with stream_git_output(*arguments, stdin=stdin) as output:
        for blob in blobs:  # each is a header line, the content and a newline
            output.readline()
            yield _parse_ref(blob.ref, output.read(blob.size))
            output.read(1)


def _list_blobs(
    git_directory: str, commit_ids_by_ref: Mapping[str, str]
) -> Iterator[_StatementBlob | SkippedRef]:
    if not commit_ids_by_ref:
        return
    names = "".join(
        f"{commit_id}:{STATEMENT_FILENAME}\n" for commit_id in commit_ids_by_ref.values()
    )
    output = read_git_output(git_directory, "cat-file", "--batch-check", stdin=names.encode())
    lines = iter(output.splitlines())  # fewer than names if git fails on a missing object
    for ref in commit_ids_by_ref:
        match next(lines, "").split():
            case [object_id, "blob", size] if int(size) <= MAX_DOCUMENT_BYTES:
                yield _StatementBlob(ref, object_id, int(size))
            case [_, "blob", _]:
                yield SkippedRef(ref, OVERSIZE_CAUSE)
            case _:
                yield SkippedRef(ref, f"the commit has no {STATEMENT_FILENAME}")


def _parse_ref(ref: str, data: bytes) -> Statement | SkippedRef:
    try:
        statement = parse_statement(data)
    except InvalidStatementError as error:
        return SkippedRef(ref, error.cause, isinstance(error, NewerStatementError))
    if ref != REF_PREFIX + statement.fingerprint:
        return SkippedRef(
            ref, f"it is signed with the key {statement.fingerprint}, which the ref does not name"
        )
    return statement


def _run_git_checked(git_directory: str, command: str, *args: str, stdin: bytes = b"") -> str:
    arguments = ("--git-dir", git_directory, command, *args)
    result = run_git(*arguments, stdin=stdin, environment=_ANONYMOUS_IDENTITY)
    if result.returncode:
        raise GitmeterError(
            f"git {command} failed: {extract_error_message(result)}. "
            "Fix that and run the command again."
        )
    return result.stdout.decode().strip()
