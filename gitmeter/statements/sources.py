"""Loading the statements of a team report from files and refs."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.core.errors import GitmeterError
from gitmeter.statements.refs import REF_PREFIX, list_refs, read_statements
from gitmeter.statements.repositories import LocalRepository, find_file_repository
from gitmeter.statements.schema import InvalidStatementError, SkippedRef, Statement
from gitmeter.statements.validation import (
    find_contested_clones,
    load_statement,
    verify_clone_signatures,
)


class LoadedStatement(NamedTuple):
    statement: Statement
    repository_id: str | None  # None for a repository that has no local clone
    path: str | None  # None for a ref


class LoadedStatements(NamedTuple):
    entries: list[LoadedStatement]
    skipped_refs: list[SkippedRef]


def load_statement_files(
    paths: Sequence[str], repositories: Sequence[LocalRepository], repository_id: str | None
) -> list[LoadedStatement]:
    """Load `paths`, which must be valid and, unless it is None, for `repository_id`."""
    entries = []
    for path in paths:
        statement = load_statement(path)
        repository = find_file_repository(statement, repositories)
        matched_id = repository.repository_id if repository else None
        if repository_id not in (None, matched_id):
            raise GitmeterError(
                f"The statement {path} is for another repository. Add --all to include it."
            )
        entries.append(LoadedStatement(statement, matched_id, path))
    return entries


def load_statement_refs(
    repositories: Sequence[LocalRepository], repository_id: str | None
) -> LoadedStatements:
    """Read the refs of each clone of `repository_id`, or of all `repositories` if it is None."""
    result = LoadedStatements([], [])
    seen_refs: set[tuple[str, str]] = set()
    for repository in repositories:
        directory = repository.git_directory
        if directory is None or repository_id not in (None, repository.repository_id):
            continue
        new_refs = list_refs(directory, REF_PREFIX).items() - seen_refs
        seen_refs |= new_refs
        for statement in read_statements(directory, dict(sorted(new_refs))):
            if isinstance(statement, SkippedRef):
                result.skipped_refs.append(statement)
                continue
            ref = REF_PREFIX + statement.fingerprint
            if repository.matches_ref(ref, statement):
                result.entries.append(LoadedStatement(statement, repository.repository_id, None))
            elif repository_id is None:
                match = find_file_repository(statement, repositories)
                matched_id = match.repository_id if match else None
                result.entries.append(LoadedStatement(statement, matched_id, None))
            else:
                cause = "it is for another repository, which only --all includes"
                result.skipped_refs.append(SkippedRef(ref, cause))
    return result


def reject_false_claims(loaded: LoadedStatements, own_names: set[str]) -> LoadedStatements:
    """Skip each ref, and raise for each file, that claims a clone without its signature."""
    clone_names = own_names | find_contested_clones(entry.statement for entry in loaded.entries)
    result = LoadedStatements([], list(loaded.skipped_refs))
    for entry in loaded.entries:
        try:
            verify_clone_signatures(entry.statement, clone_names)
            result.entries.append(entry)
        except InvalidStatementError as error:
            if entry.path is not None:
                raise InvalidStatementError(error.cause, entry.path) from None
            ref = REF_PREFIX + entry.statement.fingerprint
            result.skipped_refs.append(SkippedRef(ref, error.cause))
    return result
