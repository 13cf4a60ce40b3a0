"""The bash completion script."""

import subprocess
from pathlib import Path

import pytest

SCRIPT_PATH = Path(__file__).parents[2] / "share/bash-completion/completions/git-meter"


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("git meter s", ["scan", "share", "show", "status", "statusline", "sync"]),
        ("git -C . meter report --te", ["--team"]),
        ("git meter report --format m", ["markdown"]),
        ("git meter scan --by d", ["day"]),
    ],
)
def test_bash_completes_last_word(command_line, expected):
    script = f"""
        source "$1"
        COMP_WORDS=({command_line})
        COMP_CWORD={len(command_line.split()) - 1}
        _git_meter
        echo "${{COMPREPLY[*]}}"
    """
    command = ["bash", "-c", script, "bash", SCRIPT_PATH]
    assert subprocess.run(command, capture_output=True, text=True).stdout.split() == expected
