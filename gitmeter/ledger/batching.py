"""SQL statements with any number of values in an IN list."""

from collections.abc import Iterable
from itertools import batched
from typing import Any

from gitmeter.ledger.connection import Ledger

BATCH_SIZE = 64


def execute_in_batches(
    ledger: Ledger, statement: str, values: Iterable[object], *parameters: object
) -> list[Any]:
    """Run `statement` with `values` in its `IN ({})`, then `parameters`, and return all rows."""
    rows: list[Any] = []
    statement = statement.format(",".join("?" * BATCH_SIZE))
    for batch in batched(values, BATCH_SIZE, strict=False):
        padding = batch[:1] * (BATCH_SIZE - len(batch))  # so that one compiled statement serves
        rows += ledger.execute(statement, (*batch, *padding, *parameters))
    return rows
