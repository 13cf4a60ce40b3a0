"""What the ledger keeps of an issued invoice, besides its document."""

from typing import NamedTuple

from msgspec import Struct


class SessionMark(Struct, omit_defaults=True):
    """The calls of one session and clone that an invoice covers. It is stored by field name."""

    call_keys: list[int] = []
    # Of the provisional calls among those. The call that supersedes one has another key.
    provisional_message_ids: list[str] = []
    overhead_keys: list[int] = []
    overhead_tokens: int = 0
    # With overhead: the session's other calls at the time, which thus did not replace it.
    other_keys: list[int] = []


class InvoiceMark(NamedTuple):
    number: str
    clone_id: str
    session_id: str
    mark: SessionMark


class PlanMonth(NamedTuple):
    month: str  # YYYY-MM
    client: str
