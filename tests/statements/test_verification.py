"""`verify`, and the checks that every statement passes before it is used."""

import json
import random

import pytest

from gitmeter.consent.signed_documents import MAX_DOCUMENT_BYTES, sign_document
from gitmeter.statements import schema
from gitmeter.statements.schema import InvalidStatementError
from gitmeter.statements.validation import parse_statement
from tests.support.fuzzing import FUZZ_ROUND_COUNT, mutate_bytes, mutate_json

REFORMATTINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte order mark and blank lines": lambda text: "\ufeff" + text + "\n\n",
    "sorted keys": lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True),
}
MODIFICATIONS = {
    "changed count": (lambda text: text.replace(",1,10,", ",1,11,"), "altered"),
    "changed name": (lambda text: text.replace("Dév", "Dev"), "altered"),
    "added field": (lambda text: text.replace("{", '{"more": 1,', 1), "altered"),
    "truncated": (lambda text: text[:-40], "truncated"),
    "newer": (lambda text: text.replace('"version": 2', '"version": 3'), "newer version"),
    "oversized": (lambda text: text + " " * MAX_DOCUMENT_BYTES, "larger than"),
    "deeply nested": (lambda _text: "[" * 100_000, "not a statement"),
    "other JSON": (lambda _text: "{}", "not a gitmeter statement"),
}


@pytest.fixture
def statement_path(developer):
    return developer.export_statement("statement.json")


def set_first_row_value(content, column, value):
    content["clones"][0]["rows"][0][content["columns"].index(column)] = value


def set_negative_count(content):
    set_first_row_value(content, "output", -5)


def set_invalid_day(content):
    set_first_row_value(content, "day", "2027-13-01")


def repeat_clones(content):
    content["clones"] *= 2


def set_wrong_total(content):
    content["totals"]["cost_usd"] = "1000"


def end_period_before_rows(content):
    content["until"] = "2020-01-01"


def test_verify_gives_the_totals_of_the_authors_report(sandbox, developer, statement_path):
    expected_totals = sandbox.run_json("report", **developer.cli_options)["totals"]
    assert sandbox.run_json("verify", statement_path)["totals"] == expected_totals


def test_verify_prints_the_key_fingerprint(sandbox, statement_path):
    fingerprint = sandbox.run_json("verify", statement_path)["fingerprint"]
    assert f"Key:    {fingerprint}" in sandbox.run_cli("verify", statement_path)


@pytest.mark.parametrize("reformat", REFORMATTINGS.values(), ids=REFORMATTINGS)
def test_reformatted_statement_is_valid(sandbox, statement_path, reformat):
    statement_path.write_bytes(reformat(statement_path.read_text()).encode())
    assert sandbox.run_json("verify", statement_path)["person"] == "Dév"


@pytest.mark.parametrize(("modify", "expected_message"), MODIFICATIONS.values(), ids=MODIFICATIONS)
def test_modified_file_is_rejected_by_verify_and_report(
    sandbox, lead, statement_path, modify, expected_message
):
    statement_path.write_text(modify(statement_path.read_text()))
    assert expected_message in sandbox.run_cli_expecting_error("verify", statement_path.name)
    message = sandbox.run_cli_expecting_error(
        "report", "--with", statement_path, **lead.cli_options
    )
    assert expected_message in message.replace(str(sandbox.root), "")


@pytest.mark.parametrize(
    ("modify_content", "expected_message"),
    [
        (set_negative_count, "clones.0.rows.0.output is malformed"),
        (set_invalid_day, "rows.0.day is malformed"),
        (repeat_clones, "is listed twice"),
        (set_wrong_total, "totals differs from the sum of the rows"),
        (end_period_before_rows, "is after until=2020-01-01"),
    ],
)
def test_inconsistent_statement_is_rejected_despite_a_valid_signature(
    sandbox, statement_path, modify_content, expected_message
):
    content = json.loads(statement_path.read_text())
    del content["signature"]
    modify_content(content)
    statement_path.write_text(json.dumps(sign_document(bytes(32), content)))
    assert expected_message in sandbox.run_cli_expecting_error("verify", statement_path.name)


def test_unmodified_file_is_verified_without_encoding_it_again(statement_path, monkeypatch):
    monkeypatch.delattr("gitmeter.consent.signed_documents.encode_canonical_json")
    assert parse_statement(statement_path.read_bytes()).person == "Dév"


@pytest.mark.parametrize("name", ['a", {"clone": ["2027-01-01",', "\x7f\u202e\\", "2027-01-01"])
def test_name_that_resembles_the_layout_survives(sandbox, developer, name):
    developer.run_cli("task", name, "--amend")
    statement = parse_statement(developer.export_statement("statement.json").read_bytes())
    assert statement.sections[0].rows[0].task == name


def test_statement_with_too_many_rows_is_rejected(sandbox, statement_path, monkeypatch):
    monkeypatch.setattr(schema, "MAX_ROW_COUNT", 1)
    sandbox.run_cli("verify", statement_path)
    monkeypatch.setattr(schema, "MAX_ROW_COUNT", 0)
    assert "at most 0 rows, got 1" in sandbox.run_cli_expecting_error("verify", statement_path)


def test_mutated_statement_is_rejected_or_has_the_same_content(statement_path):
    original_bytes = statement_path.read_bytes()
    original_statement = parse_statement(original_bytes)
    rng = random.Random(0)
    iteration_count = FUZZ_ROUND_COUNT * 100
    rejected_count = 0
    for _ in range(iteration_count):
        mutated_json = json.dumps(mutate_json(rng, json.loads(original_bytes), 0.03)).encode()
        for mutated_bytes in (mutate_bytes(rng, original_bytes), mutated_json):
            try:
                assert parse_statement(mutated_bytes) == original_statement
            except InvalidStatementError:
                rejected_count += 1
    assert rejected_count > iteration_count
