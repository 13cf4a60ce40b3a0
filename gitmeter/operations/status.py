"""`status`: whether this clone is measured, and what its task has used."""

import contextlib
import os
import time
from typing import NamedTuple

from gitmeter.attribution.precedence import get_current_binding
from gitmeter.clients.registry import get_current_session_id
from gitmeter.core.paths import HOOK_ERROR_FILENAME, get_data_path
from gitmeter.git.bisection import get_suspended_branch
from gitmeter.git.repository import get_current_branch, require_repository
from gitmeter.ingest.progress import IngestResult, ProgressListener
from gitmeter.ledger.budgets import list_budgets
from gitmeter.ledger.checkpoints import count_malformed_lines
from gitmeter.ledger.connection import Ledger, open_ledger, open_read_only_ledger
from gitmeter.ledger.segments import find_latest_session_id
from gitmeter.ledger.session_processes import list_session_process_keys
from gitmeter.model.budgets import BudgetUsage
from gitmeter.model.declarations import Binding
from gitmeter.model.records import sum_records
from gitmeter.model.usage import UsageTotals
from gitmeter.operations.client_processes import is_process_running
from gitmeter.operations.current_work import select_applicable_budgets
from gitmeter.operations.hook_diagnosis import diagnose_hooks
from gitmeter.operations.hook_problems import HookProblem
from gitmeter.operations.scope_costs import compute_budget_usages
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.reports.periods import Calendar
from gitmeter.reports.query import AxisFilter, Query, load_usage_records
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.reports.sessions import SessionSummary, summarize_sessions
from gitmeter.workspace import UnmeasuredReason, Workspace, get_unmeasured_reason, sync_workspace

HOOK_ERROR_MAX_AGE_SECONDS = 7 * 86_400
MAX_HOOK_ERROR_LENGTH = 2000


class Status(NamedTuple):
    measured_since_ms: int | None
    branch: str | None
    unmeasured_reason: UnmeasuredReason | None = None
    person: str | None = None
    binding: Binding | None = None
    totals: UsageTotals | None = None  # of the task, or else of the branch's unattributed calls
    budget_usages: tuple[BudgetUsage, ...] = ()  # of the budgets that apply to the current work
    previous_session: SessionSummary | None = None  # the latest that is not known to be running
    has_running_session: bool = False
    malformed_line_count: int = 0
    hook_problems: tuple[HookProblem, ...] = ()
    hook_error: str | None = None


class StatusResult(NamedTuple):
    status: Status
    calendar: Calendar
    ingest_result: IngestResult


def query_status(listener: ProgressListener) -> StatusResult:
    """Ingest, unless `listener` declines to wait for a running ingest, then load the status."""
    from gitmeter.operations.ingest import update_ledger  # `/meter status` does not need it

    repository, ledger = require_repository(), open_ledger()
    calendar = create_calendar(load_settings())
    workspace = sync_workspace(ledger, repository)
    ingest_result = update_ledger(ledger, listener)
    read_only_ledger = open_read_only_ledger() or ledger
    status = load_status(read_only_ledger, workspace, get_current_session_id(), calendar)
    status = status._replace(hook_problems=tuple(diagnose_hooks(read_only_ledger, workspace)))
    return StatusResult(status, calendar, ingest_result)


def load_status(
    ledger: Ledger, workspace: Workspace, session_id: str | None, calendar: Calendar
) -> Status:
    """Return the status as seen from the session `session_id`, or from a terminal if None."""
    branch, clone = get_current_branch(workspace.repository), workspace.clone
    if clone is None or workspace.measured_since_ms is None:
        reason = get_unmeasured_reason(ledger, workspace)
        return Status(None, branch, reason, hook_error=read_hook_error())
    branch = branch or get_suspended_branch(workspace.repository.git_directory)
    binding = get_current_binding(ledger, clone, session_id, branch, workspace.repository)
    query = Query(calendar, clone.repository)
    if binding and binding.task:
        filters = AxisFilter("task", (binding.task,)), AxisFilter("ticket", (binding.ticket,))
    else:
        filters = AxisFilter("task", (None,)), AxisFilter("branch", (branch,))
    records = load_usage_records(ledger, query._replace(filters=filters), only_axes=())
    budgets = select_applicable_budgets(list_budgets(ledger, clone.repository), binding)
    clone_ids = [clone.clone_id for clone in list_clones_in_scope(ledger, clone.repository)]
    running_session_id = session_id or _find_running_session_id(ledger, clone_ids)
    previous_session_id = find_latest_session_id(ledger, clone_ids, running_session_id)
    return Status(
        measured_since_ms=workspace.measured_since_ms,
        branch=branch,
        person=clone.person,
        binding=binding,
        totals=sum_records(records),
        budget_usages=tuple(compute_budget_usages(ledger, clone.repository, budgets, calendar)),
        previous_session=_load_session(ledger, query, previous_session_id),
        has_running_session=running_session_id is not None,
        malformed_line_count=count_malformed_lines(ledger, clone.clone_id),
        hook_error=read_hook_error(),
    )


def _find_running_session_id(ledger: Ledger, clone_ids: list[str]) -> str | None:
    """Return the session with the latest call, if its client process is still in it."""
    session_id = find_latest_session_id(ledger, clone_ids)
    process_keys = list_session_process_keys(ledger, session_id) if session_id else []
    return session_id if any(map(is_process_running, process_keys)) else None


def _load_session(ledger: Ledger, query: Query, session_id: str | None) -> SessionSummary | None:
    if session_id is None:
        return None
    query = query._replace(filters=(AxisFilter("session", (session_id,)),))
    sessions = summarize_sessions(load_usage_records(ledger, query, include_tools=True))
    return next(iter(sessions), None)


def read_hook_error() -> str | None:
    """Return the last error that a hook recorded, if it is recent."""
    path = get_data_path(HOOK_ERROR_FILENAME)
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        if time.time() - os.stat(path).st_mtime < HOOK_ERROR_MAX_AGE_SECONDS:
            return file.read(MAX_HOOK_ERROR_LENGTH).strip()
    return None
