"""A mock's charges and gitmeter's report as one type, so that they can be compared."""

from typing import NamedTuple

from e2e.mocks.server import Charge, JsonObject
from e2e.sandbox import Sandbox


class Totals(NamedTuple):
    calls: int
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None


def sum_charges(charges: list[Charge]) -> Totals:
    """Overhead is known only as a remainder, so it adds tokens but no calls."""
    return Totals(
        calls=sum(charge.agent != "overhead" for charge in charges),
        input=sum(charge.tokens.input for charge in charges),
        output=sum(charge.tokens.output for charge in charges),
        cache_read=sum(charge.tokens.cache_read for charge in charges),
        cache_write=sum(charge.tokens.cache_write for charge in charges),
    )


def sum_charges_by_agent(charges: list[Charge]) -> dict[str, Totals]:
    return {
        agent: sum_charges([charge for charge in charges if charge.agent == agent])
        for agent in {charge.agent for charge in charges}
    }


def get_report_totals(sandbox: Sandbox) -> Totals:
    return _extract_totals(sandbox.run_cli_json("report")["totals"])


def get_report_rows(sandbox: Sandbox, axis: str, *filter_args: str) -> dict[str | None, Totals]:
    """Return the totals of `report --by axis` for each value of `axis`."""
    rows = sandbox.run_cli_json("report", "--by", axis, *filter_args)["rows"]
    return {row[axis]: _extract_totals(row) for row in rows}


def _extract_totals(row: JsonObject) -> Totals:
    return Totals(**{name: row[name] for name in Totals._fields})
