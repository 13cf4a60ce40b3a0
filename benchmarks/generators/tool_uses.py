"""The tool uses of one call, with the counts, sizes and failure rate of the Claude Code history."""

from typing import NamedTuple

from benchmarks.generators.history import HistoryGenerator

SHELL_PROBABILITY = 0.3
FAILURE_PROBABILITY = 0.04
CALLS_PER_TURN = 12


class ToolUse(NamedTuple):
    id: str
    is_shell: bool  # otherwise it reads a file
    argument: str
    output: str  # each client stores it twice
    has_failed: bool


def generate_tool_uses(generator: HistoryGenerator) -> list[ToolUse]:
    random = generator.random
    [tool_count] = random.choices((0, 1, 2), weights=(1, 7, 2))
    return [
        ToolUse(
            id=f"call_{generator.generate_id()}",
            is_shell=random.random() < SHELL_PROBABILITY,
            argument=generator.generate_text(generator.sample_length(300, 4000)),
            output=generator.generate_text(generator.sample_length(2800, 100_000) / 2),
            has_failed=random.random() < FAILURE_PROBABILITY,
        )
        for _ in range(tool_count)
    ]
