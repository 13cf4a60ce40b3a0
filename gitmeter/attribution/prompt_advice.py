"""Whether a prompt calls for a notice about its task. The prompt hook's fast path imports this."""

from enum import StrEnum
from typing import NamedTuple

from gitmeter.attribution.precedence import (
    get_current_binding,
    has_switched_branch,
    is_different_task,
    is_superseded_by_branch,
)
from gitmeter.git.dot_git import SHARED_BRANCHES, get_branch_lifetime_key
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.hook_state import is_notice_shown


class AdviceKind(StrEnum):
    ASK_FOR_TASK = "ask-for-task"  # neither the session nor its working branch has a declaration
    KEEP_TASK = "keep-task"  # the session has switched to a branch without a declaration
    SWITCH_TASK = "switch-task"  # the session has switched to a branch with another declaration
    END_TASK = "end-task"  # a terminal has since declared for the branch where the session did


class Advice(NamedTuple):
    kind: AdviceKind
    notice_key: str | None = None  # marks it as shown. The other kinds end the binding.


def get_advice(ledger: Ledger, clone: Clone, session_id: str, branch: str) -> Advice | None:
    """Return the advice that is due and has not been shown, without writing."""
    session_binding = get_current_binding(ledger, clone, session_id, None)
    branch_binding = get_current_binding(ledger, clone, None, branch)
    if (
        session_binding
        and session_binding.ending_action_id is not None
        and (branch_binding is None or is_different_task(session_binding, branch_binding))
    ):
        return Advice(AdviceKind.END_TASK)
    if branch_binding:
        if session_binding and is_superseded_by_branch(session_binding, branch_binding):
            return Advice(AdviceKind.SWITCH_TASK)
        return None
    if session_binding:
        if not (session_binding.task and has_switched_branch(session_binding, branch)):
            return None
        notice_key = f"{session_id} {branch}"
        if is_notice_shown(ledger, clone.clone_id, notice_key):
            return None
        return Advice(AdviceKind.KEEP_TASK, notice_key)
    if branch in SHARED_BRANCHES:
        return None
    notice_key = get_branch_lifetime_key(clone.path, branch)
    if is_notice_shown(ledger, clone.clone_id, notice_key) or not _is_asking_enabled(clone):
        return None
    return Advice(AdviceKind.ASK_FOR_TASK, notice_key)


def _is_asking_enabled(clone: Clone) -> bool:
    from gitmeter.git.process import read_git_output

    return read_git_output(clone.path, "config", "--type=bool", "meter.ask") != "false\n"
