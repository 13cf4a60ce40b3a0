"""The commands in the guides under docs/."""

import re
import shlex
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def read_guide_sections(filename):
    """Return the commands in the `sh` blocks of each section, as word lists, by heading."""
    sections = re.split(r"^## (.+)\n", (DOCS_DIRECTORY / filename).read_text(), flags=re.M)
    return {
        heading: [
            shlex.split(line, comments=True)
            for block in re.findall(r"```sh\n(.*?)```", text, re.S)
            for line in block.splitlines()
        ]
        for heading, text in zip(sections[1::2], sections[2::2], strict=True)
    }


def run_guide_commands(sandbox, commands, **options):
    """Run `commands`, assert that each succeeds, and return their outputs."""
    assert commands
    return [_run_command(sandbox, words, **options) for words in commands]


def _run_command(sandbox, words, **options):
    """Run a git command. A word of the form "$(COMMAND)" is replaced by that command's output."""
    words = [
        _run_command(sandbox, shlex.split(word[2:-1]), **options).strip()
        if word.startswith("$(")
        else word
        for word in words
    ]
    if words[:2] == ["git", "meter"]:
        return sandbox.run_cli(*words[2:], **options)
    return sandbox.run_git(*words[1:], cwd=options.get("cwd"))
