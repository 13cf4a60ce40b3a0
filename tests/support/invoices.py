"""Calls of a known cost in a known month, and invoices for them."""

from decimal import Decimal

from tests.support.transcripts import parse_timestamp

OUTPUT_TOKENS_PER_DOLLAR = 40_000  # of claude-opus-4-8


def set_date(sandbox, day):
    sandbox.set_clock(parse_timestamp(f"{day}T12:00:00Z"))


def spend_dollars(sandbox, repository, dollars, task=None, ticket=None, **fields):
    """Append a call that costs `dollars`, after declaring `task` if it is given."""
    if task:
        ticket_options = ["--ticket", ticket] if ticket else []
        sandbox.run_cli("task", *ticket_options, "--", task, cwd=repository)
    output = int(Decimal(str(dollars)) * OUTPUT_TOKENS_PER_DOLLAR)
    return sandbox.append_call(repository, output=output, usage={"input_tokens": 0}, **fields)


def get_amounts(invoice, axis="task"):
    return {line[axis]: line["amount"] for line in invoice["lines"]}
