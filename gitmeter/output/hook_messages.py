"""What hooks say to the user."""

from gitmeter.attribution.prompt_advice import AdviceKind
from gitmeter.model.hook_events import HookReply
from gitmeter.operations.budget_checks import BudgetNotice
from gitmeter.operations.session_events import BranchNotice, CarryNotice, Notice, UnmeasuredNotice
from gitmeter.output.budgets import describe_budget_notice
from gitmeter.output.formatting import format_task
from gitmeter.output.hook_replies import format_hook_message
from gitmeter.workspace import NotMeasuredError


def build_notice_reply(notices: list[Notice], command_prefix: str) -> HookReply:
    """Return one line for `notices`. It blocks if a budget stops the work."""
    message = " ".join(_describe_notice(notice, command_prefix) for notice in notices)
    is_blocking = any(isinstance(notice, BudgetNotice) and notice.is_stop for notice in notices)
    return HookReply(format_hook_message(message), is_blocking)


def _describe_notice(notice: Notice, command_prefix: str) -> str:
    match notice:
        case UnmeasuredNotice():
            return str(NotMeasuredError(notice.reason))
        case BranchNotice():
            return _describe_branch_notice(notice, f"{command_prefix} task NAME")
        case CarryNotice(binding=binding):
            return f"This session goes on with {format_task(binding.task, binding.ticket)}."
        case BudgetNotice():
            return describe_budget_notice(notice, command_prefix)


def _describe_branch_notice(notice: BranchNotice, task_command: str) -> str:
    branch = notice.branch
    if notice.binding is None:
        question = f"Branch {branch} has no task. Declare one with {task_command} [--ticket REF]"
        if notice.kind is AdviceKind.END_TASK:
            return f"A task declared outside this session has ended the session's own. {question}"
        return question
    task = format_task(notice.binding.task, notice.binding.ticket)
    if notice.kind is AdviceKind.SWITCH_TASK:
        return f"Now on branch {branch}, so this session counts towards {task}."
    if notice.kind is AdviceKind.END_TASK:
        return f"A task was declared outside this session, which now counts towards {task}."
    return f"This session keeps {task} on branch {branch}; `{task_command}` changes it."
