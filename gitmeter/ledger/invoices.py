"""Issued invoices, the calls that they cover, and the plan fees allocated to them."""

from collections.abc import Iterable, Mapping

import msgspec

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.ledger.batching import execute_in_batches
from gitmeter.ledger.connection import Ledger
from gitmeter.model.invoices import InvoiceMark, PlanMonth, SessionMark

_decode_mark = msgspec.msgpack.Decoder(SessionMark).decode


def take_invoice_number(ledger: Ledger, year: int) -> str:
    """Return the next number of `year`. Call this in the transaction that stores the invoice."""
    [(sequence,)] = ledger.execute(
        """INSERT INTO invoice_counters (year, last_sequence) VALUES (?, 1)
        ON CONFLICT DO UPDATE SET last_sequence = last_sequence + 1 RETURNING last_sequence""",
        (year,),
    ).fetchall()
    return f"{year}-{sequence:03}"


def store_invoice(
    ledger: Ledger,
    number: str,
    document: bytes,
    marks: list[InvoiceMark],
    allocations: Mapping[PlanMonth, int],
) -> None:
    ledger.execute("INSERT INTO invoices (number, document) VALUES (?, ?)", (number, document))
    ledger.executemany(
        "INSERT INTO invoice_clones (number, clone_id) VALUES (?, ?)",
        {(number, mark.clone_id) for mark in marks},
    )
    ledger.executemany(
        "INSERT INTO invoice_marks (number, clone_id, session_id, mark) VALUES (?, ?, ?, ?)",
        [(number, m.clone_id, m.session_id, msgspec.msgpack.encode(m.mark)) for m in marks],
    )
    ledger.executemany(
        "INSERT INTO plan_allocations (number, month, client, picodollars) VALUES (?, ?, ?, ?)",
        [(number, key.month, key.client, amount) for key, amount in allocations.items()],
    )


def release_invoice(ledger: Ledger, number: str, document: bytes) -> None:
    """Free the calls and fees of the invoice `number`, and replace its document."""
    ledger.execute("UPDATE invoices SET document = ? WHERE number = ?", (document, number))
    ledger.execute("DELETE FROM invoice_marks WHERE number = ?", (number,))
    ledger.execute("DELETE FROM plan_allocations WHERE number = ?", (number,))


def find_invoice_document(ledger: Ledger, number: str) -> bytes | None:
    row = ledger.execute("SELECT document FROM invoices WHERE number = ?", (number,)).fetchone()
    return row[0] if row else None


def list_invoice_documents(ledger: Ledger) -> list[bytes]:
    """Return the documents in the order of issue."""
    return [row[0] for row in ledger.execute("SELECT document FROM invoices ORDER BY rowid")]


def list_clone_invoice_numbers(ledger: Ledger, clone_ids: Iterable[str]) -> list[str]:
    statement = "SELECT number FROM invoice_clones WHERE clone_id IN ({})"
    return sorted({number for (number,) in execute_in_batches(ledger, statement, clone_ids)})


def has_invoice_marks(ledger: Ledger) -> bool:
    return bool(ledger.execute("SELECT 1 FROM invoice_marks LIMIT 1").fetchall())


def load_invoice_marks(ledger: Ledger) -> list[InvoiceMark]:
    """Return the marks in the order of issue."""
    statement = "SELECT number, clone_id, session_id, mark FROM invoice_marks ORDER BY rowid"
    try:
        return [
            InvoiceMark(number, clone_id, session_id, _decode_mark(mark))
            for number, clone_id, session_id, mark in ledger.execute(statement)
        ]
    except msgspec.DecodeError, TypeError:
        raise CorruptLedgerError from None


def load_plan_allocations(ledger: Ledger) -> dict[PlanMonth, int]:
    """Return the picodollars of plan fees that issued invoices have taken."""
    allocations: dict[PlanMonth, int] = {}
    rows = ledger.execute("SELECT month, client, picodollars FROM plan_allocations")
    for month, client, picodollars in rows:
        key = PlanMonth(month, client)
        allocations[key] = allocations.get(key, 0) + picodollars
    return allocations
