"""`export`, `share` and `key export`."""

from typing import NamedTuple

from gitmeter.consent.signing_key import ensure_private_key
from gitmeter.core.errors import UsageError
from gitmeter.git.repository import require_repository
from gitmeter.ingest.progress import ProgressListener
from gitmeter.ledger.connection import Transaction, open_ledger
from gitmeter.ledger.statement_state import add_shared_ref
from gitmeter.operations.own_statement import (
    Signer,
    prepare_signer,
    sign_own_statement,
)
from gitmeter.operations.queries import FilterOptions, QueryContext, prepare_query
from gitmeter.statements import refs
from gitmeter.statements.builder import SignedStatement
from gitmeter.statements.keys import derive_statement_key, load_supplied_key
from gitmeter.statements.leased_push import read_earlier_statement
from gitmeter.statements.remotes import select_remote_name
from gitmeter.workspace import get_origin_id, sync_workspace


class ExportResult(NamedTuple):
    statement: SignedStatement
    context: QueryContext


class ShareResult(NamedTuple):
    statement: SignedStatement
    context: QueryContext
    remote: str  # for the push and fetch commands


class ExportedKey(NamedTuple):
    text: str
    ref: str


def export_statement(
    since: str | None, until: str | None, listener: ProgressListener
) -> ExportResult:
    """Ingest, then sign the user's totals for the current repository."""
    context = prepare_query(FilterOptions(since=since, until=until), require_repository(), listener)
    if context.query.period.has_time_of_day:
        raise UsageError(
            "Invalid --since or --until: a statement covers whole days. Give a day as YYYY-MM-DD."
        )
    return ExportResult(sign_own_statement(prepare_signer(context), is_for_ref=False), context)


def share_statement(listener: ProgressListener) -> ShareResult:
    """Commit the user's statement for all time to their ref. Nothing is pushed."""
    signer = prepare_signer(prepare_query(FilterOptions(), require_repository(), listener))
    git_directory = signer.workspace.repository.common_directory
    ref = refs.get_statement_ref(signer.statement_key)
    earlier = read_earlier_statement(
        git_directory, ref, refs.list_refs(git_directory, ref).get(ref)
    )
    statement = sign_own_statement(signer, earlier)
    record_shared_ref(signer)
    refs.commit_statement(git_directory, ref, statement.data)
    return ShareResult(statement, signer.context, select_remote_name(git_directory))


def record_shared_ref(signer: Signer) -> None:
    """Call this before the commit, so that `forget` finds every ref that exists."""
    if clone := signer.workspace.clone:
        add_shared_ref(open_ledger(), clone.clone_id, refs.get_statement_ref(signer.statement_key))


def export_statement_key() -> ExportedKey:
    """Return the key that signs this repository's statements. It grants no consent."""
    repository = require_repository()
    statement_key = load_supplied_key()
    if statement_key is None:
        ledger = open_ledger(create=True)
        with Transaction(ledger):
            private_key = ensure_private_key()
        origin_id = get_origin_id(sync_workspace(ledger, repository))
        statement_key = derive_statement_key(private_key, origin_id)
    return ExportedKey(statement_key.hex(), refs.get_statement_ref(statement_key))
