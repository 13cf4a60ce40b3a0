"""The output of `verify`."""

from gitmeter.billing.document import Invoice, build_invoice_summary
from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.operations.verification import VerifiedDocument
from gitmeter.output.formatting import format_usage
from gitmeter.output.json_documents import build_totals_json
from gitmeter.output.labels import UNNAMED_LABEL, format_period
from gitmeter.statements.schema import Statement


def describe_verified_document(document: VerifiedDocument) -> list[str]:
    match document:
        case Statement():
            return _describe_statement(document)
        case Invoice():
            return _describe_invoice(document)


def build_verification_document(document: VerifiedDocument) -> dict[str, object]:
    match document:
        case Statement():
            return _build_statement_json(document)
        case Invoice():
            return _build_invoice_json(document)


def _describe_invoice(invoice: Invoice) -> list[str]:
    return [
        f"Signed and unchanged: {invoice.status} invoice {invoice.number}, {invoice.issue_date}.",
        f"Key:    {compute_key_fingerprint(invoice.key or '')}",
        f"Period: {format_period(invoice.period.since, invoice.period.until)}",
        f"Total:  {invoice.total} {invoice.currency}",
    ]


def _build_invoice_json(invoice: Invoice) -> dict[str, object]:
    fingerprint = compute_key_fingerprint(invoice.key or "")
    return {"valid": True, "fingerprint": fingerprint, **build_invoice_summary(invoice)}


def _describe_statement(statement: Statement) -> list[str]:
    person = statement.person or UNNAMED_LABEL
    return [
        f"Signed and unchanged: a statement by {person}, made {statement.created_at}.",
        f"Key:    {statement.fingerprint}",
        f"Period: {format_period(statement.since, statement.until)} ({statement.timezone})",
        f"Totals: {format_usage(statement.totals)}",
    ]


def _build_statement_json(statement: Statement) -> dict[str, object]:
    return {
        "valid": True,
        "person": statement.person,
        "fingerprint": statement.fingerprint,
        "made": statement.created_at,
        "repository": statement.repository_hash,
        "period": {
            "since": statement.since,
            "until": statement.until,
            "timezone": statement.timezone,
        },
        "totals": build_totals_json(statement.totals),
    }
