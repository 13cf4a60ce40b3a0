"""The invoice as a JSON document. An issued one is signed and stored, so its keys never change.

It goes to the user's client, so it holds no markup, list price, plan fee or other repository.
"""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from gitmeter.consent.signed_documents import (
    ALTERED_CAUSE,
    InvalidDocumentError,
    decode_document,
    has_valid_signature,
    sign_document,
)
from gitmeter.consent.signing_key import derive_key
from gitmeter.core.errors import CorruptLedgerError

FORMAT_NAME = "gitmeter-invoice"
VERSION = 1
_SUMMARY_FIELDS = "number status date to period currency subtotal tax total".split()


class InvalidInvoiceError(InvalidDocumentError):
    noun = "invoice"

    def __init__(
        self, cause: str, path: str = "", remedy: str = "Request the invoice again."
    ) -> None:
        super().__init__(cause, path, remedy)


class InvoiceStatus(StrEnum):
    DRAFT = "draft"
    ISSUED = "issued"
    CANCELLED = "cancelled"


class UsageRow(Struct, kw_only=True):
    """A line, or a row of the breakdown. Of the axes, it has only those that it is grouped by."""

    task: str | msgspec.UnsetType | None = msgspec.UNSET
    ticket: str | msgspec.UnsetType | None = msgspec.UNSET
    reason: str | msgspec.UnsetType | None = msgspec.UNSET
    person: str | msgspec.UnsetType | None = msgspec.UNSET
    session: str | msgspec.UnsetType | None = msgspec.UNSET
    model: str | msgspec.UnsetType | None = msgspec.UNSET
    day: str | msgspec.UnsetType | None = msgspec.UNSET
    week: str | msgspec.UnsetType | None = msgspec.UNSET
    month: str | msgspec.UnsetType | None = msgspec.UNSET
    repository: str | msgspec.UnsetType | None = msgspec.UNSET
    branch: str | msgspec.UnsetType | None = msgspec.UNSET
    commit: str | msgspec.UnsetType | None = msgspec.UNSET
    source: str | msgspec.UnsetType | None = msgspec.UNSET
    agent: str | msgspec.UnsetType | None = msgspec.UNSET
    agent_type: str | msgspec.UnsetType | None = msgspec.UNSET
    client: str | msgspec.UnsetType | None = msgspec.UNSET
    calls: int
    tokens: int | None
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None

    def get_axis_values(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: getattr(self, key.replace("-", "_")) for key in keys}


class InvoiceLine(UsageRow, kw_only=True):
    amount: Decimal


class TimeSpan(Struct):
    since: str  # local times, as YYYY-MM-DD HH:MM
    until: str


class InvoicePeriod(Struct):
    since: date
    until: date  # inclusive
    timezone: str
    unmeasured: list[TimeSpan]


class Invoice(Struct, kw_only=True):
    version: Literal[1] = 1
    format: Literal["gitmeter-invoice"] = "gitmeter-invoice"
    number: str | None
    status: InvoiceStatus
    issue_date: date = field(name="date")
    sender: str | None = field(name="from")
    recipient: str | None = field(name="to")
    period: InvoicePeriod
    by: list[str]
    currency: str
    lines: list[InvoiceLine]
    subtotal: Decimal
    tax_percent: Decimal
    tax: Decimal
    total: Decimal
    note: str | None
    locale: str
    breakdown: list[UsageRow]  # by model
    incomplete: int  # the number of calls with an unknown counter
    key: str | msgspec.UnsetType = msgspec.UNSET
    signature: str | msgspec.UnsetType = msgspec.UNSET


def convert_to_fields(invoice: Invoice) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(invoice)
    return fields


def build_invoice_summary(invoice: Invoice) -> dict[str, object]:
    fields = convert_to_fields(invoice)
    return {name: fields[name] for name in _SUMMARY_FIELDS}


def sign_invoice(private_key: bytes, invoice: Invoice) -> bytes:
    """Return `invoice` as signed JSON. All of a user's invoices have one key."""
    fields = convert_to_fields(invoice)
    fields.pop("signature", None)
    return msgspec.json.encode(sign_document(derive_key(private_key, "invoice"), fields))


def decode_stored_invoice(document: bytes) -> Invoice:
    try:
        return msgspec.json.decode(document, type=Invoice)
    except msgspec.DecodeError, TypeError:
        raise CorruptLedgerError from None


def verify_invoice(data: bytes) -> Invoice:
    """Return the invoice in `data`, or raise InvalidInvoiceError."""
    fields = decode_document(data, InvalidInvoiceError)
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InvalidInvoiceError(f"it has the newer version {version}", remedy="Upgrade gitmeter.")
    if fields.get("status") == InvoiceStatus.DRAFT and "signature" not in fields:
        raise InvalidInvoiceError("it is a draft, which is not signed", remedy="Add --issue.")
    if not has_valid_signature(fields):
        raise InvalidInvoiceError(ALTERED_CAUSE)
    try:
        invoice = msgspec.convert(fields, Invoice)
        line_sum = sum(line.amount for line in invoice.lines)
        is_consistent = line_sum == invoice.subtotal == invoice.total - invoice.tax
    except (msgspec.ValidationError, ArithmeticError) as error:
        raise InvalidInvoiceError(f"it is signed but malformed ({error})") from None
    if not is_consistent:
        raise InvalidInvoiceError("it is signed, but its amounts do not add up")
    return invoice
