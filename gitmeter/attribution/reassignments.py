"""Storing a reassignment, and renaming the declarations that it matches."""

from collections.abc import Collection, Container, Iterable

from gitmeter.core.timestamps import get_current_time_ms
from gitmeter.ledger.actions import add_action, edit_declaration
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.reassignments import save_frozen_bindings, save_selector
from gitmeter.model.actions import ActionKind
from gitmeter.model.declarations import Binding, normalize_ticket
from gitmeter.model.reassignments import CallSelector, CallWindow, Target


def store_reassignment(
    ledger: Ledger,
    clone_ids: Collection[str],
    selector: CallSelector,
    target: Target,
    windows: Iterable[CallWindow] = (),
    affected_clone_ids: Container[str] | None = None,
) -> int:
    """Move the calls that `selector` matches in `clone_ids`, and return the action's id.

    Call this inside a transaction. `affected_clone_ids` are the clones with such calls now.
    """
    action_id = add_action(
        ledger,
        ActionKind.REASSIGN,
        get_current_time_ms(),
        target.task,
        target.ticket,
        clone_ids,
        affected_clone_ids,
    )
    save_selector(ledger, action_id, selector, (w for w in windows if w.clone_id in clone_ids))
    if selector.has_attribution_filter or target.is_ticket_only:
        save_frozen_bindings(ledger, action_id)
    return action_id


def select_declarations(bindings: Iterable[Binding], selector: CallSelector) -> list[Binding]:
    """Return one binding of each declaration that has a task and a ticket of `selector`."""
    matches = {
        binding.declaration_id: binding
        for binding in bindings
        if (not selector.tasks or binding.task in selector.tasks)
        and (not selector.tickets or normalize_ticket(binding.ticket) in selector.tickets)
    }
    return list(matches.values())


def rename_declarations(
    ledger: Ledger, action_id: int, declarations: Iterable[Binding], target: Target
) -> None:
    for declaration in declarations:
        task = declaration.task if target.is_ticket_only else target.task
        edit_declaration(ledger, action_id, declaration.declaration_id, task, target.ticket)
