"""No command opens a socket."""

import os
import subprocess
import sys

import pytest

from gitmeter.cli.app import list_command_names
from tests.support.interruption import PROJECT_DIRECTORY
from tests.support.samples import SAMPLES_DIRECTORY
from tests.support.transcripts import SESSION_1

# These run in order, in a measured clone with one call. Add a line for each new command or mode.
INVOCATIONS = [
    ["on"],
    ["task", "x"],
    ["status"],
    ["report", "--format", "html"],
    ["reassign", "--session", SESSION_1, "--to", "y"],
    ["undo"],
    ["budget", "5"],
    ["statusline"],
    ["explain"],
    ["trailer"],
    ["log"],
    ["tools"],
    ["show", SESSION_1],
    ["ingest", "--reprice"],
    ["export", "-o", "statement.json"],
    ["verify", "statement.json"],
    ["share"],
    ["key", "export"],
    ["sync", "."],  # only the git processes that it starts may open one
    ["report", "--team"],
    ["doctor", "--repair"],
    ["invoice", "--issue", "--format", "html"],
    ["off"],
    ["forget", "--yes"],
    ["scan", str(SAMPLES_DIRECTORY)],
]
SOCKET_EXIT_CODE = 99
AUDITED_PROGRAM = f"""
import ast, os, sys

def exit_on_socket_event(event, arguments):
    if event.startswith("socket."):
        os.write(2, event.encode())
        os._exit({SOCKET_EXIT_CODE})

sys.addaudithook(exit_on_socket_event)

from gitmeter.cli.main import run_cli
from tests.support.limits import set_limits

set_limits(setattr, job_bytes=50_000)  # so that `scan` starts worker processes
for arguments in ast.literal_eval(sys.argv[1]):
    assert run_cli(arguments) == 0, arguments
"""


def test_every_command_has_an_audited_invocation():
    assert {arguments[0] for arguments in INVOCATIONS} == set(list_command_names())


@pytest.mark.processes
def test_no_command_opens_a_socket(sandbox, repository):
    sandbox.append_call(repository)
    process = subprocess.run(
        [sys.executable, "-c", AUDITED_PROGRAM, repr(INVOCATIONS)],
        env=os.environ | {"PYTHONPATH": str(PROJECT_DIRECTORY)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
