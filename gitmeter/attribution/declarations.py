"""Making, amending and carrying declarations."""

from gitmeter.attribution.binder import Binder
from gitmeter.attribution.branch_sync import write_branch_keys, write_keys_of_clones
from gitmeter.attribution.precedence import get_declared_binding, get_pattern_binding
from gitmeter.attribution.requests import TaskRequest
from gitmeter.attribution.results import DeclarationResult
from gitmeter.attribution.session_ids import resolve_session_id
from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.git.bisection import get_suspended_branch
from gitmeter.git.repository import (
    HEADS_PREFIX,
    Repository,
    get_current_branch,
    get_worktree_id,
    list_branches,
)
from gitmeter.ledger.actions import add_action, edit_declaration
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import (
    add_declaration,
    add_inherited_binding,
    list_bindings,
    list_branch_bindings,
    list_declaration_bindings,
    list_session_bindings,
)
from gitmeter.model.actions import ActionKind, Declaration
from gitmeter.model.declarations import Binding, BindingSource, get_head_name


def apply_task_request(
    ledger: Ledger,
    repository: Repository,
    clone: Clone,
    request: TaskRequest,
    current_session_id: str | None,
) -> DeclarationResult:
    """Apply a validated, non-empty `request` to the ledger and the config, inside a transaction."""
    session_id, head, is_deleted = current_session_id, "", False
    if request.session:
        session_id = resolve_session_id(ledger, request.session)
    elif request.branch and request.branch != "HEAD":
        session_id, head = None, request.branch.removeprefix(HEADS_PREFIX)
        is_deleted = head not in list_branches(repository.git_directory)
    else:
        session_id, head = None if request.branch else session_id, _get_current_head(repository)

    now_ms = get_current_time_ms()
    if is_deleted:
        current = next(reversed(list_branch_bindings(ledger, clone.clone_id, head)), None)
    else:
        current = get_declared_binding(ledger, clone, session_id, head)
    pattern_binding = get_pattern_binding(ledger, clone, head)
    task = request.name
    if task is None and not request.none and (binding := current or pattern_binding):
        task = binding.task
    ticket = request.ticket or _find_ticket(ledger, clone, request, task, current, pattern_binding)
    result = DeclarationResult(request, task, ticket, now_ms)

    # A pattern cannot be amended for one branch, so that makes the branch's first declaration.
    if request.amend and (current or not pattern_binding):
        result = result._replace(amended=current)
        _amend_declaration(ledger, clone, result)
    else:
        if current and current.task == task and current.ticket == ticket:
            declaration_id = current.declaration_id
        else:
            declaration_id = add_declaration(ledger, clone.clone_id, now_ms, task, ticket)
        declaration = Declaration(declaration_id, task, ticket)
        binder = Binder(ledger, repository, clone, declaration, now_ms)
        if session_id and request.session:
            result = result._replace(session=binder.bind_whole_session(session_id))
        elif session_id:
            result = result._replace(
                session=binder.bind_current_session(session_id, head),
                branch=binder.bind_undeclared_working_head(head),
            )
        elif is_deleted:
            result = result._replace(branch=binder.bind_deleted_branch(head))
        else:
            result = result._replace(branch=binder.bind_head_outside_session(head))
    write_branch_keys(ledger, clone, now_ms)
    if result.amended:
        bindings = list_declaration_bindings(ledger, result.amended.declaration_id)
        write_keys_of_clones(ledger, {b.clone_id for b in bindings} - {clone.clone_id}, now_ms)
    return result


def _get_current_head(repository: Repository) -> str:
    branch = get_current_branch(repository) or get_suspended_branch(repository.git_directory)
    return get_head_name(branch, get_worktree_id(repository))


def _find_ticket(
    ledger: Ledger,
    clone: Clone,
    request: TaskRequest,
    task: str | None,
    current: Binding | None,
    pattern_binding: Binding | None,
) -> str | None:
    """Return the ticket of a request without --ticket."""
    if task is None:
        return None
    if current and current.task == task and current.ticket:
        return current.ticket
    if request.session:
        bindings = [
            b for b in list_bindings(ledger, clone.repository) if b.task == task and b.ticket
        ]
        return max(bindings, key=lambda b: b.created_at_ms).ticket if bindings else None
    return pattern_binding.ticket if pattern_binding else None


def _amend_declaration(ledger: Ledger, clone: Clone, result: DeclarationResult) -> None:
    task, ticket = result.task, result.ticket
    if result.amended is None:
        remedy = "without --amend" if task or not ticket else "with a task name instead of --amend"
        raise GitmeterError(f"No declaration is in force here to amend. Run the command {remedy}.")
    if ticket and not task:
        raise GitmeterError("--ticket needs a task, and none is declared. Give the task name too.")
    if not result.is_redundant_amendment:
        action_id = add_action(
            ledger, ActionKind.AMEND, result.created_at_ms, task, ticket, [clone.clone_id]
        )
        edit_declaration(ledger, action_id, result.amended.declaration_id, task, ticket)


def carry_declaration(
    ledger: Ledger, clone: Clone, previous_session_id: str, session_id: str
) -> Binding | None:
    """Bind a new session to the previous one's declaration, and return that session's binding.

    Return None if the previous session has none in force, or the new one has ever had a binding.
    A declaration that a terminal has replaced would end at the first prompt, and is not carried.
    """
    binding = get_declared_binding(ledger, clone, previous_session_id, None)
    if binding is None or binding.ending_action_id is not None:
        return None
    if list_session_bindings(ledger, clone.repository, session_id):
        return None
    add_inherited_binding(ledger, binding, BindingSource.CARRY, session_id, start_ms=0)
    return binding
