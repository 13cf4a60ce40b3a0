"""Whatever an option or setting contains, a command gives a result or a one-line error."""

import random

import pytest

from tests.support.fuzzing import FUZZ_ROUND_COUNT
from tests.support.invoices import spend_dollars

FRAGMENTS = [
    *("", " ", "-", "--", ".", "..", ",", "=", ":", "/", "%", "$", "*", "(", "[", "\\", "'", '"'),
    *("0", "1", "-1", "1e999", "nan", "9" * 30, "9" * 5000, "0.0000000000001", "²", "٢", "_"),
    *("\n", "\x1b[31m", "\u202e", "\udcff", "é", "İ", "x" * 5000),
    *("d", "w", "h", "T", "Z", "+23:59", "0001-01-01", "9999-12-31", "2027-02-30", "2027-W53"),
    *("HEAD", "main", "@{", "^", "~", "none", "codex", "EUR", "XXX", "task", "commit", "month"),
]
# A command with a placeholder, and a value for which it succeeds.
VALID_VALUES_BY_COMMAND = {
    "budget -- {}": "20.50",
    "budget 20 --task={}": "login",
    "budget 20 --ticket={}": "ABC-1",
    "budget 20 --period={}": "month",
    "reassign --branch=main --to={}": "search",
    "reassign --branch=main --to-ticket={}": "ABC-2",
    "reassign --to=login --session={}": "1111",
    "reassign --to=login --since={}": "2020-01-19T14:00",
    "report --commits={}": "HEAD",
    "report --until={}": "2999-01-19T14:00+01:00",
    "report --period={}": "7d",
    "explain --period={}": "2027-01",
    "log --max-count={}": "1",
    "invoice --by={}": "commit,task",
    "invoice --plan={}": "claude-code=200",
    "invoice --plan=200 --plan-share={}": "60%",
    "invoice --currency=EUR --exchange-rate={}": "0,92",
    "invoice --exchange-rate=2 --currency={}": "JPY",
    "invoice --markup={}": "20",
    "invoice --tax={}": "19.5",
    "invoice --show={}": None,
    "invoice --cancel={}": None,
}
VALID_VALUES_BY_SETTING = {
    "meter-invoice.locale": "de_DE",
    "meter-invoice.plan": "codex=20",
    "meter-invoice.to": "Acme",
}


def generate_values(seed, valid_value):
    """Yield fragments, and `valid_value` with fragments in place of some of its characters."""
    rng = random.Random(seed)
    for _ in range(FUZZ_ROUND_COUNT * 2):
        value = valid_value if rng.random() < 0.6 else ""
        for fragment in rng.choices(FRAGMENTS, k=rng.randint(1, 2)):
            offset = rng.randrange(len(value) + 1)
            value = value[:offset] + fragment + value[offset + rng.choice([0, 1, 4]) :]
        yield value


def assert_result_or_error(sandbox, arguments):
    result = sandbox.run_cli_unchecked(*arguments)
    assert result.exit_code in (0, 1, 2), arguments
    assert not {"\x1b", "\u202e"} & set(result.stdout + result.stderr), arguments
    if result.exit_code:
        assert (result.stdout, result.stderr.count("\n")) == ("", 1), arguments


@pytest.fixture(autouse=True)
def stored_call(sandbox, repository):
    spend_dollars(sandbox, repository, 1, "login", "ABC-1")


@pytest.mark.parametrize(("command", "valid_value"), VALID_VALUES_BY_COMMAND.items())
def test_mutated_option_causes_no_unexpected_error(sandbox, command, valid_value):
    if valid_value:
        sandbox.run_cli(*command.format(valid_value).split())
    for value in generate_values(command, valid_value or "2027-001"):
        assert_result_or_error(sandbox, [word.format(value) for word in command.split()])
    assert sandbox.get_stored_totals()["cost_usd"] == 1
    sandbox.run_cli("budget")


@pytest.mark.parametrize(("setting", "valid_value"), VALID_VALUES_BY_SETTING.items())
def test_mutated_setting_causes_no_unexpected_error(sandbox, setting, valid_value):
    for value in generate_values(setting, valid_value):
        sandbox.run_git("config", "--", setting, value)
        assert_result_or_error(sandbox, ["invoice"])
