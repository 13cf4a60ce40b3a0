"""The HTML report, -o, and the labels and notes of a report."""

import json
import re
from datetime import date

import pytest

from tests.support.datasets import append_login_usage
from tests.support.hints import run_hint
from tests.support.transcripts import SESSION_2

DAY_SECONDS = 86_400


def render_html(sandbox, *args):
    return sandbox.run_cli("report", "--format", "html", *args)


def parse_cents(markup):
    return [int(text.replace(".", "")) for text in re.findall(r">\$(\d+\.\d\d)<", markup)]


def test_every_table_adds_up_to_its_total(sandbox, repository):
    for index in range(7):  # about 1.4 cents each
        fields = {"session": f"s{index}", "branch": f"b{index}", "tools": [f"T{index}"]}
        sandbox.append_call(repository, output=560, **fields)
    tables = re.findall(
        "<tbody>(.*?)</tbody><tfoot>(.*?)</tfoot>", render_html(sandbox, "--by", "branch")
    )
    assert len(tables) == 7
    for body, footer in tables:
        assert [sum(parse_cents(body))] == parse_cents(footer)
    for format_name in ("table", "markdown"):
        text = sandbox.run_cli("report", "--by", "branch", "--format", format_name)
        *rows, total = re.findall(r"\$0\.(\d\d)", text.partition("Unattributed")[0])
        assert sum(map(int, rows)) == int(total) == 10


def test_chart_follows_the_axes_and_the_period(sandbox, repository):
    append_login_usage(sandbox, repository)
    first_day = date.fromordinal(sandbox.get_time_ms() // 1000 // DAY_SECONDS + 719_163 - 20)
    page = render_html(sandbox, "--by", "ticket", "--since", first_day)
    assert "Cost per day, by ticket" in page
    assert f">{first_day}</text>" in page
    assert '<li class="c0"><i class="swatch"></i>ABC-1</li>' in page
    assert "Cost per month, by model" in render_html(sandbox, "--by", "month,model")
    assert "Cost per day" in render_html(sandbox, "--since", "0001-01-01", "--until", "9999-12-31")


def test_each_colour_has_one_label(sandbox, repository):
    append_login_usage(sandbox, repository)
    swatches = re.findall(
        r'class="(c\d)">(?:<td>)?<i class="swatch"></i>([^<]*)', render_html(sandbox)
    )
    assert sorted(swatches) == [("c0", "login")] * 2 + [("c1", "(unattributed)")] * 2


def test_html_explains_own_calls_but_not_statements(sandbox, repository):
    append_login_usage(sandbox, repository)
    assert "Context replay" in render_html(sandbox)
    assert "Context replay" in sandbox.run_cli("scan", "--format", "html")
    sandbox.run_cli("export", "-o", "statement.json")
    team_page = render_html(sandbox, "--with", "statement.json")
    assert "Context replay" not in team_page
    assert "<td>Cache read</td>" in team_page


def test_output_file_has_the_format_of_its_extension(sandbox, repository):
    sandbox.append_call(repository)
    for name in ("a.html", "a.json", "a.txt"):
        assert sandbox.run_cli("report", "-o", name) == ""
    assert (repository / "a.html").read_text() == render_html(sandbox)
    assert json.loads((repository / "a.json").read_text())["totals"]["calls"] == 1
    assert (repository / "a.txt").read_text() == sandbox.run_cli("report", "-o", "-")
    assert "missing/a.md" in sandbox.run_cli_expecting_error("report", "-o", "missing/a.md")


def test_columns_do_not_depend_on_the_data(sandbox, repository):
    def list_headings():
        outputs = [sandbox.run_cli("report", env={"COLUMNS": width}) for width in (80, 120)]
        return [output.splitlines()[2].split() for output in outputs]

    sandbox.append_call(repository)
    headings = list_headings()
    sandbox.run_cli("task", "a long name " * 9, "--ticket", "T-1")
    sandbox.append_call(repository, output=10**9)
    assert list_headings() == headings


@pytest.mark.parametrize("branch", ["main", "it's $(x)", None])
def test_hint_moves_the_unattributed_calls_that_the_report_shows(sandbox, repository, branch):
    sandbox.append_call(repository, "shown", branch=branch)
    sandbox.append_call(repository, "hidden", branch=branch, session=SESSION_2)
    run_hint(sandbox, sandbox.run_cli("report", "--session", "1111", "--period", "7d"))
    assert sandbox.get_calls_by("task") == {"NAME": {"shown"}, None: {"hidden"}}


def test_main_agent_is_named(sandbox, repository):
    sandbox.append_call(repository)
    assert "\n(main agent)  " in sandbox.run_cli("report", "--by", "agent-type")


def test_footer_names_no_list_price_after_custom_rates(sandbox, repository):
    for counter in ("input", "output"):
        sandbox.run_git("config", f"meter-rate.house.{counter}", "1")
    sandbox.append_call(repository, model="house")
    assert sandbox.run_cli("report").endswith("Custom rates (meter-rate) priced 1 call.\n")
    sandbox.append_call(repository)
    output = sandbox.run_cli("report")
    assert "priced the rest" in output
    assert "list price" not in output
