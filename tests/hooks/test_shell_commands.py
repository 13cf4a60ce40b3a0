"""The command for Windows, which Git Bash and PowerShell must both run."""

import json
import shutil
import sys

import pytest

from gitmeter.clients.hook_markers import HOOK_MARKER
from gitmeter.operations.hook_owners import HookOwners, create_current_owner
from gitmeter.operations.hook_shell import format_hook_command
from tests.support.hook_commands import run_shell_command
from tests.support.hooks import PROMPT_EVENT

pytestmark = pytest.mark.processes

SHELLS = {"sh": ["-c"], "bash": ["-c"], "zsh": ["-c"], "pwsh": ["-NoProfile", "-Command"]}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("fault", [None, "interpreter", "launcher", "launcher_and_path"])
def test_portable_command_answers_once_or_is_silent(sandbox, repository, shell, fault):
    executable = shutil.which(shell) or pytest.skip(f"{shell} is not installed")
    interpreter = sandbox.root / "it's a ’$HOME’ `python`"
    interpreter.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    interpreter.chmod(0o755)
    owner = create_current_owner()._replace(interpreter=str(interpreter))
    if fault:
        owner = owner._replace(**{fault.removesuffix("_and_path"): "/missing"})
    windows_owner = owner._replace(slot=1, interpreter="C:/Python/python.exe")
    command = format_hook_command(owner, HookOwners(owner, [windows_owner]), None)
    assert command.endswith(HOOK_MARKER)

    payload = {"hook_event_name": PROMPT_EVENT, "cwd": str(repository), "prompt": "/meter status"}
    environment = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    if fault == "launcher_and_path":
        environment["PATH"] = "/usr/bin:/bin"
    output = run_shell_command([executable, *SHELLS[shell], command], payload, environment)
    if fault == "launcher_and_path":
        assert output == ""
    else:
        assert json.loads(output)["decision"] == "block"
