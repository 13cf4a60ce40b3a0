"""Hooks delay the client, so they import as little as possible."""

import os
import subprocess

import pytest

from gitmeter.operations.hook_command import get_launcher_arguments
from tests.support.hooks import ATTENDED_ENVIRONMENT, PROMPT_EVENT, count_background_ingests
from tests.support.sandbox import wait_until

pytestmark = pytest.mark.processes


def list_launcher_imports(sandbox, *args, payload=""):
    """Run the launcher, assert that it records no error, and return the modules it imports."""
    interpreter, flags, launcher = get_launcher_arguments()
    process = subprocess.run(
        [interpreter, flags, "-Ximporttime", launcher, *args],
        input=payload,
        capture_output=True,
        text=True,
        env=os.environ | ATTENDED_ENVIRONMENT,
        check=True,
    )
    assert not (sandbox.data_directory / "hook-error").exists()
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


def test_ordinary_prompt_imports_no_heavy_module(sandbox, client):
    sandbox.run_cli("task", "login")
    payload = client.encode_payload(PROMPT_EVENT, prompt="hi")
    modules = list_launcher_imports(sandbox, payload=payload)
    assert "gitmeter.attribution.precedence" in modules
    assert not modules & {"site", "subprocess", "msgspec", "pygit2", "hashlib", "ctypes", "typer"}


@pytest.mark.parametrize(
    ("event_name", "fields"),
    [
        ("SessionStart", {"source": "clear"}),
        (PROMPT_EVENT, {"prompt": "a prompt on an undeclared branch"}),
        (PROMPT_EVENT, {"prompt": "/meter task login"}),
        (PROMPT_EVENT, {"prompt": "/meter status"}),
        (PROMPT_EVENT, {"prompt": "/meter budget 5 --period day"}),
        ("Stop", {}),
        ("SessionEnd", {"reason": "clear"}),
    ],
)
def test_event_handler_does_not_import_typer(sandbox, repository, client, event_name, fields):
    modules = list_launcher_imports(sandbox, payload=client.encode_payload(event_name, **fields))
    wait_until(lambda: count_background_ingests(repository) == 0)
    assert modules & {"gitmeter.hooks.handlers", "gitmeter.hooks.commands"}
    assert "typer" not in modules


def test_background_ingest_does_not_import_typer(sandbox, repository):
    sandbox.append_call(repository, "call")
    assert "typer" not in list_launcher_imports(sandbox, "--ingest", "0", repository)
    sandbox.get_transcript_path().unlink()
    assert sandbox.get_stored_calls() == {"call"}
