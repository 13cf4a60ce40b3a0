"""Anyone can sign a document, so a valid signature says nothing about its content."""

import json
import random

import pytest

from gitmeter.billing.document import InvalidInvoiceError, verify_invoice
from gitmeter.consent.signed_documents import (
    compute_key_fingerprint,
    encode_public_key,
    sign_content,
    sign_document,
)
from tests.support.fuzzing import EDGE_CASE_VALUES, FUZZ_ROUND_COUNT, mutate_bytes, mutate_json
from tests.support.invoices import spend_dollars

PRIVATE_KEY = bytes(32)
SIGNABLE_VALUES = [
    *(value for value in EDGE_CASE_VALUES if value != "\ud800"),  # which has no UTF-8 encoding
    *("0001-01-01", "9999-12-31", "\x1b[31m\u202e", "NaN", "sNaN", "Infinity", "1E+999999"),
]


@pytest.fixture
def path(sandbox, repository):
    spend_dollars(sandbox, repository, 1, "login", "ABC-1")
    spend_dollars(sandbox, repository, 2, "search")
    return sandbox.root / "document.json"


def sign_section(section):
    public_key = encode_public_key(PRIVATE_KEY)
    content = {name: value for name, value in section.items() if name != "signature"}
    content["clone"] = public_key
    signed_content = content | {"signer": compute_key_fingerprint(public_key)}
    return content | {"signature": sign_content(PRIVATE_KEY, "gitmeter-clone", signed_content)}


def iterate_signed_mutations(path):
    """Replace the document at `path` with a signed mutation of it, and yield that, repeatedly."""
    content = json.loads(path.read_text())
    rng = random.Random(content["format"])
    for _ in range(FUZZ_ROUND_COUNT * 10):
        mutation = {
            name: mutate_json(rng, value, 0.01, SIGNABLE_VALUES)
            for name, value in content.items()
            if name not in ("key", "signature")
        }
        if isinstance(sections := mutation.get("clones"), list):
            mutation["clones"] = [sign_section(s) if isinstance(s, dict) else s for s in sections]
        path.write_text(json.dumps(sign_document(PRIVATE_KEY, mutation)))
        yield mutation


def run_with_document(sandbox, arguments, mutation):
    """Return whether the command accepts the document. Assert that it fails only in one line."""
    result = sandbox.run_cli_unchecked(*arguments)
    assert (result.stdout + result.stderr).replace("\n", "").isprintable(), mutation
    if result.exit_code:
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1), mutation
    return result.exit_code == 0


def test_mutated_invoice_is_rejected_or_has_the_same_content(sandbox, path):
    sandbox.run_cli("invoice", "--issue", "-o", path)
    data = path.read_bytes()
    invoice = verify_invoice(data)
    rng = random.Random(0)
    rejected_count = 0
    for _ in range(FUZZ_ROUND_COUNT * 50):
        mutated_json = json.dumps(mutate_json(rng, json.loads(data), 0.03)).encode()
        for mutated_data in (mutate_bytes(rng, data), mutated_json):
            try:
                assert verify_invoice(mutated_data) == invoice
            except InvalidInvoiceError:
                rejected_count += 1
    assert rejected_count > FUZZ_ROUND_COUNT * 50


def test_signed_mutation_of_an_invoice_causes_no_unexpected_error(sandbox, path):
    sandbox.run_cli("invoice", "--issue", "-o", path)
    outcomes = {
        run_with_document(sandbox, ["verify", path, *options], mutation)
        for mutation in iterate_signed_mutations(path)
        for options in ([], ["--json"])
    }
    assert outcomes == {True, False}


def test_signed_mutation_of_a_statement_causes_no_unexpected_error(sandbox, path):
    sandbox.run_cli("export", "-o", path)
    report_arguments = ["report", "--all", "--with", path, "--by", "person,week,task"]
    outcomes = {
        run_with_document(sandbox, arguments, mutation)
        for mutation in iterate_signed_mutations(path)
        for arguments in (["verify", path], report_arguments)
    }
    assert outcomes == {True, False}
