"""After an upgrade in place, the hooks and ledger of 0.2.0 work before any command is run."""

import json
import os
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import gitmeter
from gitmeter.git.dot_git import compute_config_fingerprint
from gitmeter.git.identity import read_identity
from gitmeter.hooks.ledger_access import MAX_INLINE_MIGRATION_BYTES
from tests.support.clones import read_interval_setting
from tests.support.hooks import (
    EVENT_NAMES,
    PROMPT_EVENT,
    SETTINGS_PATH,
    HookClient,
    count_background_ingests,
)
from tests.support.samples import FIXTURES_DIRECTORY
from tests.support.sandbox import wait_until
from tests.support.transcripts import append_to_file

pytestmark = pytest.mark.processes


def write_version_0_2_settings(repository):
    launcher = Path(gitmeter.__file__).parent / "hooks/launch.py"
    arguments = shlex.join([sys.executable, "-EPS", str(launcher)])
    command = f"{arguments} 2>/dev/null || true # gitmeter hook"
    groups = [{"hooks": [{"type": "command", "command": command, "timeout": 10}]}]
    settings = {"hooks": dict.fromkeys(EVENT_NAMES, groups)}
    append_to_file(repository / SETTINGS_PATH, json.dumps(settings, indent=2))


def write_format_2_ledger(sandbox, repository, padding_bytes):
    """Replace the ledger with the format 2 fixture, plus the rows of `on` for `repository`."""
    identity = read_identity(str(repository / ".git"))
    parameters = {
        "id": identity.location_id,
        "path": os.fsencode(identity.path),
        "file_id": identity.file_id,
        "fingerprint": compute_config_fingerprint(identity.path),
        "start_ms": int(read_interval_setting(sandbox).start),
        "worktree": os.fsencode(repository),
        "padding_bytes": padding_bytes,
    }
    statements = [
        "INSERT INTO clones VALUES (:id, :id, :path, :file_id, NULL, 'acme', NULL, :fingerprint)",
        "INSERT INTO intervals VALUES (:id, :start_ms, 1 << 62)",
        "INSERT INTO notes VALUES ('hooks', :worktree, :id, NULL)",
        "DELETE FROM notes WHERE kind = 'folder'",  # they are outside the sandbox
        "CREATE TABLE padding AS SELECT zeroblob(:padding_bytes)",
        "DROP TABLE padding",
    ]
    shutil.copyfile(FIXTURES_DIRECTORY / "v2/ledger.sqlite", sandbox.ledger_path)
    with closing(sqlite3.connect(sandbox.ledger_path, autocommit=True)) as ledger:
        for statement in statements:
            ledger.execute(statement, parameters)
        assert ledger.execute("PRAGMA user_version").fetchone() == (2,)
    assert sandbox.ledger_path.stat().st_size > padding_bytes


@pytest.fixture(params=[0, MAX_INLINE_MIGRATION_BYTES], ids=["small_ledger", "large_ledger"])
def upgraded_client(request, sandbox, repository):
    write_version_0_2_settings(repository)
    write_format_2_ledger(sandbox, repository, padding_bytes=request.param)
    yield HookClient(sandbox, repository)
    wait_until(lambda: count_background_ingests(repository) == 0)


def test_hooks_store_calls_without_any_command(sandbox, repository, upgraded_client):
    assert upgraded_client.run_installed_hook(PROMPT_EVENT, prompt="hi") == ""
    sandbox.append_call(repository, "after_upgrade")
    assert upgraded_client.run_installed_hook("Stop") == ""
    wait_until(lambda: count_background_ingests(repository) == 0)
    sandbox.get_transcript_path().unlink()  # so that the report cannot ingest the call itself
    assert not (sandbox.data_directory / "hook-error").exists()
    assert sandbox.get_calls_by("branch") == {"main": {"after_upgrade"}}


def test_slash_command_declares_task_without_any_command(sandbox, repository, upgraded_client):
    reply = upgraded_client.run_installed_hook(PROMPT_EVENT, prompt="/meter task search")
    assert 'Declared "search"' in json.loads(reply)["reason"]
    sandbox.append_call(repository, "after_upgrade")
    assert sandbox.get_calls_by("task") == {"search": {"after_upgrade"}}
