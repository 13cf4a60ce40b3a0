"""What `report` says about invalid arguments and empty results."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--since 03/04/2027", "ambiguous"),
        ("--until 2027-02-30", "not a day"),
        ("--since 2027-02-02 --until 2027-02-01", "after"),
        ("--period year", 'Invalid --period "year"'),
        ("--period week --since 2027-01-01", "combined"),
        ("--by colour", 'Invalid --by "colour": unknown axis'),
        ("--format pdf", 'Invalid --format "pdf"'),
        ("--format csv --json", "mutually exclusive"),
        ("--agent robot", 'Invalid --agent "robot"'),
        ("--nonsense", "git meter report -h"),
    ],
)
def test_invalid_argument_is_a_usage_error(sandbox, repository, arguments, expected_message):
    message = sandbox.run_cli_expecting_error("report", *arguments.split(), exit_code=2)
    assert expected_message in message


def test_empty_report_says_that_no_call_followed_consent(sandbox, repository):
    assert "since `git meter on`" in sandbox.run_cli_unchecked("report").stderr


def test_empty_report_says_that_the_clone_is_not_measured(sandbox, repository):
    result = sandbox.run_cli_unchecked("report", cwd=sandbox.create_repository("other"))
    assert "not measured" in result.stderr


def test_empty_report_says_that_the_filters_match_nothing(sandbox, repository):
    sandbox.append_call(repository)
    assert "filters" in sandbox.run_cli_unchecked("report", "--task", "x").stderr


def test_empty_report_says_that_the_period_has_no_calls(sandbox, repository):
    sandbox.append_call(repository)
    assert "period" in sandbox.run_cli_unchecked("report", "--until", "2020-01-01").stderr
