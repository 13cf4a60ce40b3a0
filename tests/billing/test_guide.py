"""The commands of docs/invoices.md, in order."""

import os

from tests.support.guides import read_guide_sections, run_guide_commands
from tests.support.invoices import get_amounts, set_date, spend_dollars


def test_guide_goes_from_on_to_a_euro_invoice(sandbox):
    os.chdir(repository := sandbox.create_repository("acme"))
    sections = read_guide_sections("invoices.md")
    run_guide_commands(sandbox, sections.pop("Once for each client"))
    set_date(sandbox, "2099-01-20")
    spend_dollars(sandbox, repository, 10)
    run_guide_commands(sandbox, sections.pop("While you work"))
    spend_dollars(sandbox, repository, 30, branch="feat/login")
    set_date(sandbox, "2099-02-01")
    run_guide_commands(sandbox, sections.pop("When the month has ended"))
    assert not any(sections.values())
    invoice = sandbox.run_json("invoice", "--show", "2099-001")
    assert get_amounts(invoice) == {"login": "158.70", "maintenance": "52.90"}
    page = (repository / "invoice.html").read_text()
    for text in ("Invoice 2099-001", "<p>Acme GmbH</p>", "Tax 19%", "€251.80", "within 14 days"):
        assert text in page
