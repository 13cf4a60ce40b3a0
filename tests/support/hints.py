"""Running the commands that gitmeter suggests."""

import re
import shlex


def run_hint(sandbox, text, **options):
    """Run the last command in backticks in `text`, and return the stdout of its last part."""
    *_, command_line = re.findall(r"`(git meter [^`]+)`", text)
    for command in command_line.split(" && "):
        stdout = sandbox.run_cli(*shlex.split(command)[2:], **options)
    return stdout
