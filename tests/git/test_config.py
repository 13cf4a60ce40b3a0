"""Commands that write the clone's config preserve the user's entries and any task name."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, reject
from hypothesis import strategies as st

from gitmeter.core.errors import GitmeterError, UsageError
from gitmeter.core.names import MAX_NAME_LENGTH, validate_name
from gitmeter.git.config import edit_config, read_config
from tests.support.transcripts import append_to_file

TASK_KEY = "branch.main.metertask"
SYNTAX_FRAGMENTS = [*'\\"#;[]= \t\b-', "\\n", "[include]", '[includeIf "x"]']

name_fragments = st.sampled_from(SYNTAX_FRAGMENTS) | st.characters(codec="utf-8")
names = st.lists(name_fragments, min_size=1).map(lambda parts: "".join(parts)[:MAX_NAME_LENGTH])


def run_config_writing_commands(sandbox):
    for command in ("task login --ticket A-1", "task logout", "off", "on --no-hooks"):
        sandbox.run_cli(*command.split())


def test_one_line_section_is_not_duplicated(sandbox, repository):
    append_to_file(repository / ".git/config", '[branch "main"] merge = x\n')
    run_config_writing_commands(sandbox)
    assert sandbox.run_git("config", "--get-all", "branch.main.merge") == "x"
    assert sandbox.run_git("config", "--get-all", "branch.main.meterTask") == "logout"


@pytest.mark.parametrize("section", ["alias", 'branch "main"'])
@pytest.mark.parametrize("ending", ["\\\n", "\\\r\n", "\\", "\\\n\tsecond\n"])
def test_trailing_line_continuation_is_preserved(sandbox, repository, section, ending):
    append_to_file(repository / ".git/config", f"[{section}]\n\tcontinued = first{ending}")
    user_entry = sandbox.run_git("config", "--get-regexp", "continued")
    run_config_writing_commands(sandbox)
    assert sandbox.run_git("config", "--get-regexp", "continued") == user_entry
    assert sandbox.run_git("config", "branch.main.meterTask") == "logout"
    assert sandbox.run_json("status")["measured"]


def test_removing_all_keys_restores_original_content(sandbox):
    path = sandbox.create_repository("acme")
    config_path = path / ".git/config"
    append_to_file(config_path, '\n# comment\n[branch "main"]\n  merge=x ; comment\n\n')
    content = config_path.read_bytes()
    for command in ("on --no-hooks", "task login --ticket A-1", "forget --yes"):
        sandbox.run_cli(*command.split(), cwd=path)
    assert config_path.read_bytes() == content


def test_locked_config_is_not_modified(sandbox):
    (sandbox.root / "config").write_text("[core]\n")
    (sandbox.root / "config.lock").write_text("in use")
    with pytest.raises(GitmeterError, match=r"config\.lock"):
        edit_config(str(sandbox.root), lambda _: {TASK_KEY: ["login"]}, timeout_seconds=0)
    assert (sandbox.root / "config").read_text() == "[core]\n"
    assert (sandbox.root / "config.lock").read_text() == "in use"


@given(names)
@example("[include] headers")
@example("trailing backslash \\")
@example("--unset")
def test_any_valid_name_round_trips_through_config(text):
    try:
        name = validate_name(text, "task name")
    except UsageError:
        reject()
    with tempfile.TemporaryDirectory() as directory:
        config_path = Path(directory, "config")
        config_path.write_text("[core]\n\tbare = false\n")
        edit_config(directory, lambda _: {TASK_KEY: [name]})
        assert read_config(directory) == {"core.bare": ["false"], TASK_KEY: [name]}
        command = ["git", "config", "--null", "--file", config_path, TASK_KEY]
        assert subprocess.check_output(command) == name.encode() + b"\0"
