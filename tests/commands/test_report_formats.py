"""The table, Markdown, CSV and JSON forms of a report."""

import csv
import io
import json
import os
import re
from pathlib import Path

import duckdb
import jsonschema
import pytest
from rich.cells import cell_len

from tests.support.datasets import append_login_usage
from tests.support.samples import SAMPLES_DIRECTORY

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
CSV_REPORT_ARGUMENTS = ("report", "--by", "ticket,agent-type,month")


@pytest.fixture
def login_usage(sandbox, repository):
    append_login_usage(sandbox, repository)


@pytest.fixture
def report_schema():
    return json.loads((DOCS_DIRECTORY / "report.schema.json").read_text())


def test_table_has_rows_shares_a_total_and_notes(sandbox, login_usage):
    assert sandbox.run_cli("report") == (
        "example.invalid/acme/app, all time (UTC)\n"
        "\n"
        "Task            Ticket  Calls  Tokens   Cost  Share\n"
        "login           ABC-1       1  1,355k  $3.62    95%  ███████████▍\n"
        "(unattributed)              1     40k  $0.20     5%  ▋\n"
        f"{'─' * 51}\n"
        "Total                       2  1,395k  $3.82   100%\n"
        "\n"
        "Tokens: 20 input, 160k output, 1.23M cache read, 0 cache write.\n"
        "Unattributed: 5% (1 call, 40k tokens, $0.20).\n"
        "To give those on main a task, run "
        "`git meter reassign --unattributed --branch main --to NAME`.\n"
        "Cost is the API list price, which is not what a subscription charges.\n"
    )


def test_table_wraps_long_and_wide_names_to_80_columns(sandbox, repository):
    sandbox.run_cli("task", "長い名前" * 20, "--ticket", "T" * 60)
    sandbox.append_call(repository)
    table = sandbox.run_cli("report")
    assert max(map(cell_len, table.splitlines())) <= 80
    assert table.count("名") == 20


def test_markdown_has_exact_counts_and_names_the_filters(sandbox, login_usage):
    markdown = sandbox.run_cli(
        "report", "--branch", "feat", "--by", "model", "--format", "markdown"
    )
    assert markdown == (
        "**AI usage: example.invalid/acme/app, branch feat, all time (UTC)**\n\n"
        "| Model | Calls | Input | Output | Cache read | Cache write | Cost |\n"
        "| :-- | --: | --: | --: | --: | --: | --: |\n"
        "| claude-opus-4-8 | 1 | 10 | 120,000 | 1,234,567 | 0 | $3.62 |\n"
        "| **Total** | **1** | **10** | **120,000** | **1,234,567** | **0** | **$3.62** |\n\n"
        "Cost is the API list price, which is not what a subscription charges.\n"
    )


def test_csv_has_the_fields_of_the_json_rows(sandbox, login_usage):
    csv_text = sandbox.run_cli(*CSV_REPORT_ARGUMENTS, "--format", "csv")
    assert list(csv.DictReader(io.StringIO(csv_text))) == [
        {field: "" if value is None else str(value) for field, value in row.items()}
        for row in sandbox.run_json(*CSV_REPORT_ARGUMENTS)["rows"]
    ]


def test_documented_duckdb_query_reads_the_csv(sandbox, login_usage):
    csv_text = sandbox.run_cli(*CSV_REPORT_ARGUMENTS, "--format", "csv")
    (sandbox.root / "usage.csv").write_text(csv_text)
    rows = sandbox.run_json(*CSV_REPORT_ARGUMENTS)["rows"]
    query = re.search(r"```sql\n(.*?)```", (DOCS_DIRECTORY / "teams.md").read_text(), re.S)[1]
    os.chdir(sandbox.root)
    costs = [(ticket, float(cost)) for ticket, cost in duckdb.sql(query).fetchall()]
    assert costs == [(row["ticket"], row["cost_usd"]) for row in rows]


def test_json_conforms_to_the_documented_schema(sandbox, login_usage, report_schema):
    sandbox.run_cli("export", "-o", "statement.json")
    other_user_environment = {"GITMETER_HOME": sandbox.root / "other"}
    documents = [
        sandbox.run_json("report", "--by", "task,ticket,person,session,model,day,week,month"),
        sandbox.run_json("report", "--by", "repository,branch,source,agent,agent-type,client"),
        sandbox.run_json("report", "--period", "last-month"),
        sandbox.run_json("report", "--with", "statement.json", env=other_user_environment),
        sandbox.run_json("scan", SAMPLES_DIRECTORY / "codex"),
    ]
    for document in documents:
        jsonschema.validate(document, report_schema)


def test_documented_schema_rejects_empty_totals(sandbox, login_usage, report_schema):
    document = sandbox.run_json("report") | {"totals": {}}
    assert not jsonschema.Draft202012Validator(report_schema).is_valid(document)
