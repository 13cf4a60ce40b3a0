"""Expansion of a session id prefix."""

import re
from collections.abc import Collection

from gitmeter.core.errors import GitmeterError
from gitmeter.core.escaping import escape_control_characters
from gitmeter.ledger.connection import Ledger

SESSION_ID_PATTERN = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class NoStoredCallsError(GitmeterError):
    """The ledger has no calls of a session or branch. A retry after an ingest may succeed."""


def select_session_id(prefix: str, session_ids: Collection[str]) -> str | None:
    """Return the id that `prefix` abbreviates, among `session_ids` that all start with it."""
    if prefix in session_ids:
        return prefix
    if len(session_ids) > 1:
        raise GitmeterError(
            f"{len(session_ids)} sessions start with {prefix}. Give a longer prefix of the id."
        )
    return next(iter(session_ids), None)


def resolve_session_id(ledger: Ledger, prefix: str) -> str:
    """Return the stored id that `prefix` abbreviates. A full UUID needs no stored call."""
    from gitmeter.ledger.segments import list_session_ids

    stored_ids = list_session_ids(ledger, escape_control_characters(prefix))
    session_id = select_session_id(prefix, stored_ids)
    if session_id is not None:
        return session_id
    if re.fullmatch(SESSION_ID_PATTERN, prefix):
        return prefix
    raise NoStoredCallsError(
        f"No stored session starts with {prefix}. Run `git meter log` to list the sessions."
    )
