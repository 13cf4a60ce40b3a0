"""Commands reinstall hooks that were deleted or can no longer run."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from gitmeter.clients.hook_markers import OWNERS_FILENAME
from gitmeter.operations.hook_command import get_launcher_arguments
from tests.support.hooks import COMMAND_PATH, PROMPT_EVENT, SETTINGS_PATH

pytestmark = pytest.mark.processes

# Statements that make this interpreter behave as another version does.
OLDER_PYTHON = "sys.version_info = (3, 11, 0)"
NEWER_PYTHON = "sys.modules['msgspec'] = None"  # compiled dependencies do not import


def replace_hook_interpreter(sandbox, repository, setup_statement):
    """Point the installed hooks at an interpreter that runs `setup_statement` first."""
    program = f"""import runpy, sys
{setup_statement}
sys.argv = sys.argv[2:]
runpy.run_path(sys.argv[0], run_name="__main__")"""
    interpreter = sandbox.root / "other-python"
    command = shlex.join([sys.executable, "-EPS", "-c", program])
    interpreter.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    interpreter.chmod(0o755)
    replace_installed_path(repository, sys.executable, str(interpreter))


def replace_installed_path(repository, old_path, new_path):
    for path in (repository / SETTINGS_PATH, repository / ".git" / OWNERS_FILENAME):
        path.write_text(path.read_text().replace(old_path, new_path))


def remove_executable_from_path(sandbox):
    """Leave git, but not git-meter, on PATH."""
    (sandbox.root / "bin").mkdir()
    os.symlink(shutil.which("git"), sandbox.root / "bin/git")
    sandbox.monkeypatch.setenv("PATH", str(sandbox.root / "bin"))


@pytest.fixture
def installed_settings(repository, client):
    return (repository / SETTINGS_PATH).read_text()


def test_ingest_outside_clone_restores_deleted_hooks(sandbox, repository, installed_settings):
    sandbox.run_git("clean", "-fdx")
    sandbox.run_cli("ingest", cwd=sandbox.root)
    assert (repository / SETTINGS_PATH).read_text() == installed_settings
    assert (repository / COMMAND_PATH).exists()


@pytest.mark.parametrize("missing_file", ["interpreter", "launcher"])
def test_hook_with_missing_file_is_silent_and_repaired(
    sandbox, repository, client, installed_settings, missing_file
):
    interpreter, _, launcher = get_launcher_arguments()
    old_path = interpreter if missing_file == "interpreter" else launcher
    settings_path = repository / SETTINGS_PATH
    replace_installed_path(repository, old_path, "/missing" + old_path)
    remove_executable_from_path(sandbox)
    assert client.run_installed_hook(PROMPT_EVENT, prompt="hi") == ""
    sandbox.run_cli("report")
    assert settings_path.read_text() == installed_settings


@pytest.mark.parametrize(
    "command", ["on", "status", "task", "task login", "ingest", "report", "log", "tools", "export"]
)
def test_command_repairs_hooks_with_older_python(sandbox, repository, installed_settings, command):
    replace_hook_interpreter(sandbox, repository, OLDER_PYTHON)
    sandbox.run_cli(*command.split())
    assert (repository / SETTINGS_PATH).read_text() == installed_settings


def test_command_repairs_hooks_with_newer_python(sandbox, repository, installed_settings):
    replace_hook_interpreter(sandbox, repository, NEWER_PYTHON)
    sandbox.run_cli("status")
    assert (repository / SETTINGS_PATH).read_text() == installed_settings


def test_hook_with_older_python_is_silent(sandbox, repository, client):
    replace_hook_interpreter(sandbox, repository, OLDER_PYTHON)
    remove_executable_from_path(sandbox)
    assert client.run_installed_hook(PROMPT_EVENT, prompt="hi") == ""


@pytest.mark.parametrize("fault", ["missing_interpreter", "missing_launcher", "older_python"])
def test_hook_falls_back_to_path_and_repairs_itself(
    sandbox, repository, client, installed_settings, fault
):
    interpreter, _, launcher = get_launcher_arguments()
    if fault == "older_python":
        replace_hook_interpreter(sandbox, repository, OLDER_PYTHON)
    else:
        old_path = interpreter if fault == "missing_interpreter" else launcher
        replace_installed_path(repository, old_path, "/missing" + old_path)
    reply = json.loads(client.run_installed_hook(PROMPT_EVENT, prompt="/meter task login"))
    assert reply["decision"] == "block"
    assert 'Declared "login"' in reply["reason"]
    assert (repository / SETTINGS_PATH).read_text() == installed_settings


def test_fallback_does_not_import_typer(sandbox, client):
    process = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "gitmeter", "--hook"],
        input=client.encode_payload(PROMPT_EVENT, prompt="/meter task login"),
        capture_output=True,
        text=True,
    )
    assert json.loads(process.stdout)["decision"] == "block"
    assert "gitmeter.hooks.entry" in process.stderr
    assert "typer" not in process.stderr


def test_working_hooks_of_other_interpreter_are_preserved(sandbox, repository, client):
    replace_hook_interpreter(sandbox, repository, "pass")
    settings = (repository / SETTINGS_PATH).read_text()
    sandbox.run_cli("status")
    assert (repository / SETTINGS_PATH).read_text() == settings
    assert "has no task" in client.run_installed_hook(PROMPT_EVENT, prompt="hi")
