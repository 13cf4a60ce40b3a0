"""The parser of `/meter` accepts any prompt."""

import random

from gitmeter.attribution.requests import TaskRequest
from gitmeter.hooks.slash_command import InvalidCommand, SimpleCommand, parse_command
from gitmeter.operations.budget_requests import BudgetOptions
from tests.support.fuzzing import FUZZ_ROUND_COUNT

PREFIXES = ["/meter ", "/meter task ", "git meter task ", "/meter budget ", "git meter budget "]
FRAGMENTS = [
    *("--stop", "--period", "--task=", "20"),
    *("task", "status", "--ticket", "--none", "--amend", "--branch", "--session=", "--", "-", "="),
    *("'", '"', "\\", ";", " ", " ", " ", "\n", "\0", "\ud800", "x", "é", "y" * 300),
]


def test_slash_prompt_is_always_a_command_and_other_prompts_are_never_invalid():
    rng = random.Random(0)
    outcomes = set()
    for _ in range(FUZZ_ROUND_COUNT * 1000):
        prompt = rng.choice(PREFIXES) + "".join(rng.choices(FRAGMENTS, k=rng.randrange(7)))
        command = parse_command(prompt)
        if prompt.startswith("/"):
            assert command is not None, prompt
        else:
            assert not isinstance(command, InvalidCommand), prompt
        outcomes.add(type(command))
    assert outcomes == {type(None), InvalidCommand, SimpleCommand, TaskRequest, BudgetOptions}
