"""The status line and the prompt hook as the client runs them."""

import json
from contextlib import suppress

import psutil
import pytest

from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from gitmeter.hooks import user_command
from tests.hooks.test_imports import list_launcher_imports
from tests.support.budgets import append_agent_call
from tests.support.hooks import PROMPT_EVENT, count_background_ingests
from tests.support.sandbox import wait_until

pytestmark = pytest.mark.processes

OWN_LINE = "login (ABC-1) $0.00 · session $0.00 · today $0.00"
HEAVY_MODULES = {"site", "subprocess", "msgspec", "decimal", "hashlib", "shlex", "typer"}


@pytest.fixture(autouse=True)
def install_status_line(sandbox, repository, client):
    sandbox.run_cli("on", "--statusline")
    yield
    wait_until(lambda: count_background_ingests(repository) == 0)


def set_user_command(sandbox, command):
    sandbox.claude_directory.mkdir(exist_ok=True)
    settings = {"statusLine": {"type": "command", "command": command}}
    (sandbox.claude_directory / "settings.json").write_text(json.dumps(settings))


def test_concurrent_runs_start_one_ingest(sandbox, repository, status_line, spend_dollars):
    status_line.read_settled_output()
    spend_dollars(1)
    append_agent_call(sandbox, repository, 2)
    with acquire_lock(INGEST_LOCK):
        processes = [status_line.start_installed_command() for _ in range(4)]
        assert [process.communicate()[0] for process in processes] == [f"{OWN_LINE}\n"] * 4
        assert count_background_ingests(repository) == 1
    wait_until(lambda: "session $3.00" in status_line.run_installed_command())


def test_cached_figures_need_no_heavy_module(sandbox, client, status_line, spend_dollars):
    sandbox.run_cli("budget", "20", "--stop")
    sandbox.run_cli("budget", "50", "--period", "month")
    spend_dollars(1)
    status_line.read_settled_output()
    modules = list_launcher_imports(sandbox, "--statusline", payload=status_line.encode_payload())
    assert "gitmeter.output.status_line" in modules
    assert not modules & HEAVY_MODULES

    sandbox.append_record({"type": "system", "subtype": "turn_duration"})
    payload = client.encode_payload(PROMPT_EVENT, prompt="hi")
    modules = list_launcher_imports(sandbox, payload=payload)
    assert "gitmeter.operations.budget_checks" in modules
    assert not modules & HEAVY_MODULES


def test_user_command_gets_the_same_input_and_keeps_its_output(sandbox, status_line):
    set_user_command(sandbox, r"printf '\033[32mmine\033[0m\n'; cat # a comment")
    sandbox.monkeypatch.setattr(user_command, "WAIT_SECONDS", 30)
    for model in ("opus", "sonnet"):
        payload = status_line.encode_payload(model=model)
        assert status_line.read_output(payload) == f"\x1b[32mmine\x1b[0m\n{payload}\n{OWN_LINE}"


def test_user_command_and_own_line_fail_independently(sandbox, status_line):
    set_user_command(sandbox, "no-such-command")
    assert status_line.read_output() == OWN_LINE
    set_user_command(sandbox, "echo mine")
    sandbox.ledger_path.write_text("not a database" * 100)
    assert status_line.read_output().startswith("mine\ngitmeter: no figures")


def test_slow_user_command_survives_the_next_run(sandbox, status_line):
    started_path, release_path = sandbox.root / "started", sandbox.root / "release"
    wait_command = f"until [ -e {release_path} ]; do sleep 0.05; done"
    set_user_command(sandbox, f"echo >> {started_path}; {wait_command}; echo mine")
    process = status_line.start_installed_command()
    wait_until(started_path.exists)
    shell = psutil.Process(process.pid)
    for descendant in [*shell.children(recursive=True), shell]:  # as Claude Code does
        with suppress(psutil.NoSuchProcess):
            descendant.terminate()
    process.communicate()
    assert status_line.read_output() == OWN_LINE
    release_path.touch()
    wait_until(lambda: status_line.read_output() == f"mine\n{OWN_LINE}")


def test_idle_client_does_not_repeat_a_costly_user_command(sandbox, status_line):
    log_path = sandbox.root / "log"
    set_user_command(sandbox, f"echo >> {log_path}; sleep 0.1; echo mine")
    sandbox.monkeypatch.setattr(user_command, "IDLE_FACTOR", 10_000)
    for duration_ms in (20, 300, 4000):
        assert status_line.read_output(cost={"total_duration_ms": duration_ms}).startswith("mine")
    assert log_path.read_text() == "\n"
    status_line.read_output(cost={"total_duration_ms": 5000, "total_cost_usd": 1})
    wait_until(lambda: log_path.read_text() == "\n\n")


def test_hanging_user_command_is_terminated(sandbox, status_line):
    started_path, terminated_path = sandbox.root / "started", sandbox.root / "terminated"
    trap_command = f"trap 'touch {terminated_path}' TERM"
    set_user_command(sandbox, f"{trap_command}; touch {started_path}; sleep 60")
    sandbox.monkeypatch.setattr(user_command, "FIRST_WAIT_SECONDS", 0)
    assert status_line.read_output() == OWN_LINE
    wait_until(started_path.exists)
    assert status_line.read_output() == OWN_LINE
    assert not terminated_path.exists()
    sandbox.monkeypatch.setattr(user_command, "TIMEOUT_SECONDS", 0)
    sandbox.monkeypatch.setattr(user_command, "FIRST_WAIT_SECONDS", 60)
    status_line.read_output()
    wait_until(terminated_path.exists)


def test_starting_an_ingest_needs_no_heavy_module(sandbox, status_line, spend_dollars):
    status_line.read_settled_output()
    spend_dollars(1)
    modules = list_launcher_imports(sandbox, "--statusline", payload=status_line.encode_payload())
    assert "gitmeter.operations.background_process" in modules
    assert not modules & HEAVY_MODULES


def test_user_command_runs_without_a_data_directory(sandbox, status_line):
    set_user_command(sandbox, "echo mine")
    sandbox.monkeypatch.setenv("GITMETER_HOME", str(sandbox.root / "missing"))
    assert status_line.read_output().startswith("mine\ngitmeter: not measured here")
    assert not (sandbox.root / "missing").exists()
