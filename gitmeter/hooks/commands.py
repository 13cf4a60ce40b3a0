"""The replies to commands that are typed as a prompt.

Imports are local, so that a command is answered, and kept from the model, even if one fails.
"""

from typing import TYPE_CHECKING

from gitmeter.attribution.requests import TaskRequest
from gitmeter.core.errors import CorruptLedgerError, GitmeterError
from gitmeter.hooks.error_log import describe_error, record_hook_error
from gitmeter.hooks.slash_command import InvalidCommand, PromptCommand, SimpleCommand
from gitmeter.ledger.connection import Ledger
from gitmeter.model.hook_events import HookEvent, HookReply
from gitmeter.operations.budget_requests import BudgetOptions, parse_budget_options
from gitmeter.output.hook_replies import describe_command_usage, format_hook_message

if TYPE_CHECKING:
    from gitmeter.reports.periods import Calendar
    from gitmeter.workspace import Workspace

COMMAND_TIMEOUT_SECONDS = 5.0


def handle_command(event: HookEvent, command: PromptCommand) -> HookReply:
    """Run `command`, and block the prompt with its result or its error."""
    try:
        if isinstance(command, InvalidCommand):
            message = f"{command.cause} {describe_command_usage(event.command_prefix)}".lstrip()
        else:
            message = _run_command(event, command)
    except Exception as error:
        if isinstance(error, CorruptLedgerError) or not isinstance(error, GitmeterError):
            record_hook_error(error, event.name)
        message = describe_error(error)
    return HookReply(format_hook_message(message), is_blocking=True)


def _run_command(event: HookEvent, command: TaskRequest | BudgetOptions | SimpleCommand) -> str:
    from gitmeter.git.repository import discover_repository
    from gitmeter.hooks.ledger_access import open_hook_ledger
    from gitmeter.operations.session_events import register_event

    repository = discover_repository(event.directory)
    if repository is None:
        raise GitmeterError(f"{event.directory} is not a git repository. Change to a clone.")
    ledger = open_hook_ledger(event.directory, COMMAND_TIMEOUT_SECONDS, COMMAND_TIMEOUT_SECONDS)
    if ledger is None:
        raise GitmeterError(
            "The ledger is being migrated after an upgrade. Repeat the command in a moment, "
            "or run `git meter status` in a terminal."
        )
    workspace = register_event(ledger, repository, event)
    match command:
        case TaskRequest():
            from gitmeter.operations.tasks import declare_task
            from gitmeter.output.declarations import describe_declaration

            session_id = event.session_id or None
            return describe_declaration(declare_task(ledger, repository, command, session_id))
        case BudgetOptions():
            return _run_budget_command(ledger, workspace, event, command)
        case SimpleCommand.LIST_TASKS:
            from gitmeter.operations.tasks import list_declarations
            from gitmeter.output.declarations import describe_recent_declarations

            return describe_recent_declarations(list_declarations(repository))
        case SimpleCommand.STATUS:
            return _run_status_command(ledger, workspace, event)
        case SimpleCommand.EXPLAIN:
            return _run_explain_command(ledger, workspace, event)


def _run_budget_command(
    ledger: Ledger, workspace: Workspace, event: HookEvent, options: BudgetOptions
) -> str:
    from gitmeter.operations.budgets import apply_budget_request
    from gitmeter.output.budgets import describe_budget_result_line

    request = parse_budget_options(options)
    calendar = _prepare_figures(ledger, workspace, event)
    result = apply_budget_request(ledger, workspace, request, event.session_id or None, calendar)
    return describe_budget_result_line(result, event.command_prefix)


def _run_status_command(ledger: Ledger, workspace: Workspace, event: HookEvent) -> str:
    from gitmeter.operations.status import load_status
    from gitmeter.output.status import describe_status_briefly

    calendar = _prepare_figures(ledger, workspace, event)
    return describe_status_briefly(
        load_status(ledger, workspace, event.session_id or None, calendar)
    )


def _run_explain_command(ledger: Ledger, workspace: Workspace, event: HookEvent) -> str:
    from gitmeter.operations.explain import explain_session_work
    from gitmeter.output.explanation import describe_explanation_briefly

    calendar = _prepare_figures(ledger, workspace, event)
    return describe_explanation_briefly(
        explain_session_work(ledger, workspace, event.session_id or None, calendar)
    )


def _prepare_figures(ledger: Ledger, workspace: Workspace, event: HookEvent) -> Calendar:
    """Ingest the session's latest calls, and return the clone's calendar."""
    from gitmeter.operations.scope_costs import create_clone_calendar
    from gitmeter.operations.session_ingest import ingest_new_session_calls

    ingest_new_session_calls(ledger, workspace, event)
    return create_clone_calendar(workspace.repository.common_directory)
