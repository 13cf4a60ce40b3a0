"""`task`, from a terminal or from a prompt."""

from typing import NamedTuple

from gitmeter.attribution.declarations import apply_task_request
from gitmeter.attribution.requests import TaskRequest
from gitmeter.attribution.results import DeclarationResult
from gitmeter.attribution.session_ids import NoStoredCallsError
from gitmeter.attribution.ticket_pattern import validate_ticket_pattern
from gitmeter.clients.registry import get_current_session_id
from gitmeter.core.errors import GitmeterError, convert_to_expected_error
from gitmeter.git.repository import Repository
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ledger.connection import Ledger, Transaction, open_ledger
from gitmeter.ledger.declarations import list_bindings
from gitmeter.model.declarations import Binding
from gitmeter.operations.hook_installation import restore_hooks
from gitmeter.operations.settings import load_settings
from gitmeter.workspace import (
    NotMeasuredError,
    get_repository_id,
    get_unmeasured_reason,
    sync_workspace,
)

# A client sends a prompt to the model if its hook times out.
MAX_PROMPT_INGEST_BYTES = 32 * 1024 * 1024


class TaskResult(NamedTuple):
    declaration: DeclarationResult
    ingest_result: IngestResult | None  # None unless its branch or session had no stored call


class _IngestAbortedError(GitmeterError):
    """The ingest would keep the user waiting."""


def run_task_request(
    repository: Repository, request: TaskRequest, listener: ProgressListener
) -> TaskResult:
    """Apply `request` from a shell, after an ingest if its branch or session has no stored call."""
    validate_ticket_pattern(load_settings())
    ledger, session_id = open_ledger(), get_current_session_id()
    ingest_result = None
    try:
        declaration = declare_task(ledger, repository, request, session_id, listener)
        restore_hooks(ledger)
    except NoStoredCallsError:
        from gitmeter.operations.ingest import update_ledger

        ingest_result = update_ledger(ledger, listener._replace(on_wait=None))
        declaration = declare_task(ledger, repository, request, session_id, listener)
    return TaskResult(declaration, ingest_result)


def declare_task(
    ledger: Ledger,
    repository: Repository,
    request: TaskRequest,
    session_id: str | None,
    listener: ProgressListener | None = None,
) -> DeclarationResult:
    """Apply a validated, non-empty `request` that was made in `session_id` or in a terminal.

    After `off`, only the attribution of stored calls may change. A declaration that covers past
    calls ingests to count them: without `listener`, only up to MAX_PROMPT_INGEST_BYTES.
    """
    workspace = sync_workspace(ledger, repository, force=True)
    clone = workspace.clone
    is_retroactive = bool(request.amend or request.branch or request.session)
    if clone is None or (workspace.measured_since_ms is None and not is_retroactive):
        raise NotMeasuredError(get_unmeasured_reason(ledger, workspace))
    with Transaction(ledger):
        old_bindings = list_bindings(ledger, clone.repository)
        result = apply_task_request(ledger, workspace.repository, clone, request, session_id)
        new_bindings = list_bindings(ledger, clone.repository)
    # Store the fingerprint of the new config, so that the next prompt takes the fast path.
    sync_workspace(ledger, repository)
    if not result.can_change_past:
        return result
    from gitmeter.reports.changes import measure_binding_changes

    is_ingested = _try_ingest(ledger, listener or ProgressListener(_limit_prompt_ingest))
    effect = measure_binding_changes(ledger, clone.repository, old_bindings, new_bindings)
    return result._replace(past_effect=effect._replace(is_lower_bound=not is_ingested))


def _try_ingest(ledger: Ledger, listener: ProgressListener) -> bool:
    """Return False if the ingest fails or is busy, which must not fail the stored declaration."""
    from gitmeter.ingest.runner import ingest_changes

    try:
        ingest_changes(ledger, listener._replace(on_wait=_abort_ingest))
    except Exception as error:
        if convert_to_expected_error(error) is None:
            raise
        return False
    return True


def _abort_ingest() -> None:
    raise _IngestAbortedError


def _limit_prompt_ingest(done_bytes: int, total_bytes: int) -> None:
    if total_bytes > MAX_PROMPT_INGEST_BYTES:
        _abort_ingest()


def list_declarations(repository: Repository) -> list[Binding]:
    """Return the bindings of all clones of the repository, in creation order."""
    ledger = open_ledger()
    workspace = sync_workspace(ledger, repository)
    restore_hooks(ledger)
    return list_bindings(ledger, get_repository_id(workspace))
