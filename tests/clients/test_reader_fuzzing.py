"""Whatever a source contains, commands give a result or a one-line error."""

import json
import random

import pytest

from tests.support.datasets import get_client_directory
from tests.support.fuzzing import FUZZ_ROUND_COUNT, mutate_bytes, mutate_json
from tests.support.samples import SAMPLES_DIRECTORY, relocate_sample
from tests.support.transcripts import append_to_file, encode_line

SAMPLE_NAMES = [
    *("claude-code/side-calls", "claude-code/subagents", "claude-code/todos-skill-mcp"),
    *("cases/progress-only", "cases/fallback-iterations", "cases/subagent-layouts"),
    *("codex/legacy", "codex/codemode", "codex/subagents"),
    *("request-logs/proxy", "request-logs/claude-trace"),
]
FILE_COMMANDS = [["scan", "--format", "html"], ["show"], ["show", "--json"]]
LEDGER_COMMANDS = [["report", "--by", "week,task"], ["log"], ["log", "--json"], ["export"]]


def mutate_jsonl(rng, content, probability):
    records = [json.loads(line) for line in content.split(b"\n") if line]
    text = "".join(encode_line(mutate_json(rng, record, probability)) for record in records)
    return mutate_bytes(rng, text.encode(errors="backslashreplace"))


@pytest.mark.parametrize("sample_name", SAMPLE_NAMES)
def test_mutated_sample_causes_no_unexpected_error(sandbox, repository, sample_name):
    rng = random.Random(sample_name)
    directory = get_client_directory(sandbox, sample_name)
    sample_directory = SAMPLES_DIRECTORY / sample_name
    for _ in range(FUZZ_ROUND_COUNT):
        probability = rng.choice([0.003, 0.02, 0.08])
        contents = relocate_sample(sample_directory, repository, sandbox.get_time_ms())
        for path, content in contents.items():
            (directory / path).unlink(missing_ok=True)
            append_to_file(directory / path, mutate_jsonl(rng, content, probability))
        for command in FILE_COMMANDS:
            result = sandbox.run_cli_unchecked(*command, directory)
            assert result.exit_code == 0 or "no known format" in result.stderr, result.stderr
        for command in LEDGER_COMMANDS:
            sandbox.run_cli(*command)
