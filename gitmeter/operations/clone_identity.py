"""A clone's identity in statements: its key, and the name of its person."""

from collections.abc import Sequence

from gitmeter.core.names import validate_name
from gitmeter.ledger import clones
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.operations.settings import load_settings
from gitmeter.reports.scope import list_clones_in_scope
from gitmeter.statements.clone_keys import CloneState, load_clone_state, save_clone_state

_NAME_SETTING = "meter.name"


def prepare_clone_identity(
    ledger: Ledger,
    clone: Clone,
    private_key: bytes,
    is_new: bool,
    person: str | None,
    anonymous: bool,
) -> None:
    """Give the clone its key and its person, for `on`. `is_new` if the ledger did not know it."""
    state = load_clone_state(ledger, clone, private_key, is_new)
    if person or anonymous:
        state.is_anonymous = anonymous
    else:
        person = resolve_person(clone, state, list_clones_in_scope(ledger, clone.repository))
    state.person = person
    clones.set_person(ledger, clone.clone_id, person)
    save_clone_state(ledger, clone, private_key, state)


def resolve_person(
    clone: Clone | None, state: CloneState | None, siblings: Sequence[Clone]
) -> str | None:
    """Return the clone's name, else meter.name, else the name of the newest named sibling."""
    if state and state.is_anonymous:
        return None
    if person := (clone.person if clone else None) or (state.person if state else None):
        return person
    if default_name := load_settings().get(_NAME_SETTING):
        return validate_name(default_name, _NAME_SETTING)
    return next((sibling.person for sibling in reversed(siblings) if sibling.person), None)
