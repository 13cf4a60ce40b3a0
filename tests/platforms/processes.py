"""Running gitmeter's executable and its hook launcher as real processes."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gitmeter.operations.hook_command import get_launcher_arguments
from tests.support.hooks import ATTENDED_ENVIRONMENT
from tests.support.transcripts import SESSION_1

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="requires Windows")


def find_executable():
    path = shutil.which("git-meter")
    assert path, "git-meter is not on PATH"
    return path


def run_process(command, stdin=b""):
    """Assert that `command` succeeds, and return its stdout, which must be UTF-8."""
    environment = os.environ | ATTENDED_ENVIRONMENT
    result = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


def run_executable(*args):
    return run_process([find_executable(), *map(str, args)])


def run_launcher(sandbox, cwd, *args, **fields):
    """Run the hook launcher with a payload of SESSION_1 and `fields`, and return its stdout."""
    transcript_path = str(sandbox.get_transcript_path())
    payload = {"session_id": SESSION_1, "transcript_path": transcript_path, "cwd": str(cwd)}
    stdin = json.dumps(payload | fields, ensure_ascii=False).encode()
    stdout = run_process([*get_launcher_arguments(), *args], stdin)
    error_path = sandbox.data_directory / "hook-error"
    assert not error_path.exists(), error_path.read_bytes()
    return stdout
