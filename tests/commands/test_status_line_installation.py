"""`on --statusline`, and the user's own status line that it replaces."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmeter.clients.hook_json import parse_json_object
from gitmeter.clients.hook_status_line import parse_status_line_input
from gitmeter.model.status_lines import UserStatusLine
from gitmeter.operations.user_status_line import load_user_status_line
from tests.support.clones import add_worktree
from tests.support.hook_commands import read_settings, run_shell_command, snapshot_files
from tests.support.hooks import SETTINGS_PATH, count_background_ingests
from tests.support.sandbox import wait_until
from tests.support.transcripts import append_to_file

LOCAL_STATUS_LINE = {"type": "command", "command": "echo 'local' # mine", "padding": 2}
USER_CONTENTS = {
    "empty": "",
    "empty_object": "{}",
    "empty_hooks": '{"hooks": {"Stop": []}}\n',
    "one_line": json.dumps({"statusLine": LOCAL_STATUS_LINE, "model": "é", "n": 1.50}),
    "own_format": json.dumps({"statusLine": LOCAL_STATUS_LINE, "model": "m"}, indent=2) + "\n",
    "tabs_and_crlf": json.dumps({"statusLine": None}, indent="\t").replace("\n", "\r\n"),
}


def write_status_line(path, command, **fields):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"statusLine": {"type": "command", "command": command, **fields}}))


def load_status_line(start_directory):
    payload = {"cwd": "/", "workspace": {"project_dir": str(start_directory)}}
    return load_user_status_line(parse_status_line_input(json.dumps(payload).encode(), os.environ))


def test_plain_on_keeps_the_choice(sandbox, repository):
    assert sandbox.run_json("on")["statusline"] is False
    assert "hooks and status line in" in sandbox.run_cli("on", "--statusline")
    assert sandbox.run_json("on")["statusline"] is True
    assert read_settings(repository / SETTINGS_PATH)["statusLine"]["refreshInterval"] == 1
    assert sandbox.run_json("on", "--no-statusline")["statusline"] is False
    assert sandbox.run_json("on")["statusline"] is False
    assert list(read_settings(repository / SETTINGS_PATH)) == ["hooks"]


def test_both_options_are_a_usage_error(sandbox, repository):
    message = sandbox.run_cli_expecting_error("on", "--statusline", "--no-statusline", exit_code=2)
    assert "mutually exclusive" in message


@pytest.mark.parametrize("content", USER_CONTENTS.values(), ids=USER_CONTENTS)
@pytest.mark.parametrize("command", ["off", "forget --yes", "on --no-hooks --no-statusline"])
def test_removal_restores_every_byte(sandbox, repository, content, command):
    append_to_file(repository / SETTINGS_PATH, content)
    (repository / ".git/info/exclude").write_text("*.log\nno-newline")
    expected = snapshot_files(repository)
    sandbox.run_cli("on", "--statusline")
    sandbox.run_cli(*command.split())
    assert snapshot_files(repository) == expected


def test_no_statusline_restores_a_reformatted_file(sandbox, repository):
    path = repository / SETTINGS_PATH
    sandbox.run_cli("on")
    expected = json.dumps({"statusLine": LOCAL_STATUS_LINE} | read_settings(path), indent=4)
    path.write_text(expected)
    sandbox.run_cli("on", "--statusline")
    sandbox.run_cli("on", "--no-statusline")
    assert path.read_text() == expected


def test_off_keeps_settings_added_since_on(sandbox, repository):
    path = repository / SETTINGS_PATH
    append_to_file(path, USER_CONTENTS["one_line"])
    expected = read_settings(path) | {"permissions": {"allow": ["Read"]}}
    sandbox.run_cli("on", "--statusline")
    assert read_settings(path)["statusLine"]["padding"] == 2
    path.write_text(json.dumps(read_settings(path) | {"permissions": expected["permissions"]}))
    sandbox.run_cli("off")
    assert read_settings(path) == expected


def test_status_line_works_without_hooks_and_is_restored(sandbox, repository):
    sandbox.run_cli("on", "--no-hooks", "--statusline")
    expected = snapshot_files(repository)
    assert list(read_settings(repository / SETTINGS_PATH)) == ["statusLine"]
    sandbox.run_git("clean", "-fdx")
    sandbox.run_cli("ingest")
    assert snapshot_files(repository) == expected
    assert sandbox.run_git("status", "--porcelain") == ""


def test_users_command_follows_settings_precedence_and_later_changes(sandbox, repository):
    sandbox.run_cli("on", "--statusline")
    assert load_status_line(repository) is None
    write_status_line(sandbox.claude_directory / "settings.json", "user", refreshInterval=30)
    assert load_status_line(repository) == UserStatusLine("user", 30)
    write_status_line(repository / ".claude/settings.json", "project")
    assert load_status_line(repository) == UserStatusLine("project", 30)

    write_status_line(repository / SETTINGS_PATH, "local")
    sandbox.run_cli("ingest")
    assert "--statusline" in read_settings(repository / SETTINGS_PATH)["statusLine"]["command"]
    (repository / "src").mkdir()
    for start_directory in (repository, repository / "src", add_worktree(sandbox, repository)):
        assert load_status_line(start_directory) == UserStatusLine("local", 30)
    sandbox.run_cli("off")
    assert read_settings(repository / SETTINGS_PATH)["statusLine"]["command"] == "local"


def test_gitmeters_command_is_never_the_users(sandbox, repository):
    write_status_line(sandbox.claude_directory / "settings.json", "git meter statusline")
    assert load_status_line(repository) is None


@pytest.mark.processes
def test_installed_command_exits_0_without_any_installation(sandbox, repository):
    sandbox.run_cli("on", "--statusline")
    command = read_settings(repository / SETTINGS_PATH)["statusLine"]["command"]
    command = command.replace("launch.py", "missing.py")
    assert run_shell_command(command, {}, {"PATH": sandbox.root}) == ""


@pytest.mark.processes
@pytest.mark.parametrize("launcher_name", ["launch.py", "missing.py"])
def test_installed_command_shows_both_lines(sandbox, repository, launcher_name):
    write_status_line(repository / SETTINGS_PATH, "echo mine")
    sandbox.run_cli("on", "--statusline")
    sandbox.run_cli("task", "login")
    command = read_settings(repository / SETTINGS_PATH)["statusLine"]["command"]
    command = command.replace("launch.py", launcher_name)
    wait_until(lambda: "mine" in run_shell_command(command, {"cwd": str(repository)}))
    assert "login" in run_shell_command(command, {"cwd": str(repository)})
    wait_until(lambda: count_background_ingests(repository) == 0)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(["cwd", "cost", "workspace", "session_id"]), JSON_VALUES))
def test_payload_with_any_field_types_is_parsed(payload):
    data = json.dumps(payload).encode()
    assert parse_json_object(data) == payload
    assert isinstance(parse_status_line_input(data, {}).session_id, str)
    assert parse_json_object(data[:-1]) == {}
