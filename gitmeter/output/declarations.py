"""The output of `task`. Hooks import this, so it must not import typer."""

from typing import TYPE_CHECKING

from gitmeter.attribution.requests import TaskRequest, format_task_command
from gitmeter.attribution.results import (
    BindingExtent,
    BoundBranch,
    BoundSession,
    DeclarationResult,
    PastEffect,
)
from gitmeter.core.timestamps import MAX_TIMESTAMP, format_iso_timestamp
from gitmeter.model.declarations import Binding, BindingSource
from gitmeter.output.attribution_changes import build_changes_json, describe_moved_calls
from gitmeter.output.formatting import abbreviate_session_id, format_count, format_task

if TYPE_CHECKING:
    from gitmeter.reports.periods import Calendar

MAX_RECENT_DECLARATIONS = 5
_NO_DECLARATIONS = "No task has been declared; run `git meter task NAME`."


def describe_declaration(result: DeclarationResult) -> str:
    """Return what `task` declared or amended, as one unescaped line."""
    return " ".join(list_declaration_sentences(result))


def list_declaration_sentences(result: DeclarationResult) -> list[str]:
    task = format_task(result.task, result.ticket)
    if result.is_redundant_amendment:
        return [f"Nothing changed: the declaration in force is already {task}."]
    effect_sentences = _describe_past_effect(result.past_effect)
    if previous := result.amended:
        sentence = f"Amended {format_task(previous.task, previous.ticket)} to {task}"
        if not result.past_effect.reassigned_call_count:
            sentence += ", for all its calls"
        return [f"{sentence}.", *effect_sentences, *_describe_lost_ticket(result, previous)]
    scopes, notes = [], []
    if result.session:
        scopes.append(_describe_bound_session(result.session))
    if result.branch:
        scopes.append(_describe_bound_branch(result.branch))
        notes = [*_describe_sessions(result.branch), *_describe_correction(result, result.branch)]
    return [f"Declared {task} for {', and for '.join(scopes)}.", *effect_sentences, *notes]


def _describe_past_effect(effect: PastEffect) -> list[str]:
    sentences = []
    if effect.changes:
        qualifier = "at least " if effect.is_lower_bound else ""
        sentences.append(f"This moved {qualifier}{describe_moved_calls(effect.changes)}.")
    elif effect.is_lower_bound:
        sentences.append("Its earlier calls could not be counted now.")
    if count := effect.reassigned_call_count:
        sentences.append(f"It did not change {format_count(count, 'reassigned call')}.")
    return sentences


def _describe_lost_ticket(result: DeclarationResult, previous: Binding) -> list[str]:
    if not (previous.ticket and result.task) or result.ticket:
        return []
    command = format_task_command(result.request._replace(name=None, ticket=previous.ticket))
    hint = f"; `{command}` restores it" if command.isprintable() else ""
    return [f"It now has no ticket{hint}."]


def _describe_correction(result: DeclarationResult, branch: BoundBranch) -> list[str]:
    if branch.previous is None:
        return []
    previous_task = format_task(branch.previous.task, branch.previous.ticket)
    command = format_task_command(
        TaskRequest(
            name=result.task,
            ticket=result.ticket,
            none=result.task is None,
            amend=True,
            branch=result.request.branch,
        )
    )
    hint = f"; to correct them too, run `git meter undo && {command}`"
    return [f"Earlier calls keep {previous_task}{hint if command.isprintable() else ''}."]


def _describe_sessions(branch: BoundBranch) -> list[str]:
    """Describe the latest session that declared another task on `branch`, and count the others."""
    if not (sessions := branch.ending_sessions or branch.kept_sessions):
        return []
    latest = sessions[-1]
    subject = f"Session {abbreviate_session_id(latest.name)}"
    task = format_task(latest.task, latest.ticket)
    if branch.ending_sessions:
        sentence = f"{subject} declared {task} here, which ends at its next prompt"
    else:
        sentence = f"{subject} keeps {task}, which it declared here, until it declares again"
    if len(sessions) > 1:
        sentence += f"; likewise {format_count(len(sessions) - 1, 'earlier session')}"
    return [f"{sentence}."]


def _describe_bound_session(session: BoundSession) -> str:
    if session.is_current and session.extent is BindingExtent.FROM_NOW:
        return "this session from now on"
    name = "this session" if session.is_current else f"session {session.session_id[:8]}"
    is_unchanged = session.extent is BindingExtent.UNCHANGED
    return f"{name}, as before" if is_unchanged else f"the whole of {name}"


def _describe_bound_branch(branch: BoundBranch) -> str:
    name = f"branch {branch.name}" if branch.name else "this detached HEAD"
    match branch.extent:
        case BindingExtent.FROM_START:
            return f"{name} from its start"
        case BindingExtent.FROM_NOW:
            return f"{name} from now on" + (
                "" if branch.name else ", until a branch is checked out"
            )
        case BindingExtent.UNCHANGED:
            return f"{name}, as before"
        case BindingExtent.DELETED_BRANCH:
            return f"the deleted {name}"


def build_declaration_document(result: DeclarationResult) -> dict[str, object]:
    session, branch, previous = result.session, result.branch, result.amended
    return {
        "outcome": describe_declaration(result),
        "task": result.task,
        "ticket": result.ticket,
        "session": {"id": session.session_id, "extent": session.extent} if session else None,
        "branch": {"name": branch.name or "HEAD", "extent": branch.extent} if branch else None,
        "amended": {"task": previous.task, "ticket": previous.ticket} if previous else None,
        **build_changes_json(result.past_effect.changes),
    }


def describe_declarations(bindings: list[Binding], calendar: Calendar) -> list[str]:
    """Return a line for each declaration in `bindings`, newest first."""
    lines = []
    for group in _group_by_declaration(bindings):
        declaration = group[0]
        created_at = calendar.format_time(declaration.created_at_ms)
        targets = describe_binding_targets(group)
        lines.append(
            f"{created_at}  {format_task(declaration.task, declaration.ticket)}: {targets}"
        )
    return lines or [_NO_DECLARATIONS]


def describe_recent_declarations(bindings: list[Binding]) -> str:
    """Return the newest declarations in `bindings` as one line, for a prompt's reply."""
    groups = _group_by_declaration(bindings)
    descriptions = [
        f"{format_task(group[0].task, group[0].ticket)}: {_describe_binding(group[-1])}"
        for group in groups[:MAX_RECENT_DECLARATIONS]
    ]
    if len(groups) > MAX_RECENT_DECLARATIONS:
        descriptions.append(f"`git meter task list` in a terminal lists all {len(groups)}")
    return "; ".join(descriptions) + "." if groups else _NO_DECLARATIONS


def build_declarations_document(bindings: list[Binding]) -> dict[str, object]:
    return {
        "declarations": [
            {
                "task": group[0].task,
                "ticket": group[0].ticket,
                "made": format_iso_timestamp(group[0].created_at_ms),
                "bindings": list(map(_build_binding_json, group)),
            }
            for group in _group_by_declaration(bindings)
        ]
    }


def _group_by_declaration(bindings: list[Binding]) -> list[list[Binding]]:
    bindings_by_id: dict[int, list[Binding]] = {}
    for binding in sorted(bindings, key=lambda binding: -binding.created_at_ms):
        bindings_by_id.setdefault(binding.declaration_id, []).append(binding)
    return list(bindings_by_id.values())


def describe_binding_targets(bindings: list[Binding]) -> str:
    return ", ".join(dict.fromkeys(map(_describe_binding, bindings)))


def _describe_binding(binding: Binding) -> str:
    match binding.source:
        case BindingSource.SESSION:
            target = f"session {abbreviate_session_id(binding.name)}"
        case BindingSource.CARRY:
            target = f"carried to session {abbreviate_session_id(binding.name)}"
        case _:
            target = "detached HEAD" if binding.is_detached_head else f"branch {binding.name}"
    return target if binding.end_ms == MAX_TIMESTAMP else f"{target} (ended)"


def _build_binding_json(binding: Binding) -> dict[str, object]:
    return {
        "source": binding.source,
        "name": "HEAD" if binding.is_detached_head else binding.name,
        "since": format_iso_timestamp(binding.start_ms) if binding.start_ms else None,
        "until": None if binding.end_ms == MAX_TIMESTAMP else format_iso_timestamp(binding.end_ms),
    }
