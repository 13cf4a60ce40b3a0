"""Reading and editing a clone's config file preserves values and the user's own lines."""

import pytest

from gitmeter.core.errors import GitmeterError
from gitmeter.git.config import edit_config, read_config

TASK_KEY = "branch.main.metertask"
INTERVAL_KEY = "meter.abc.interval"


@pytest.fixture
def config_path(sandbox):
    path = sandbox.root / "config"
    path.write_bytes(b"[core]\n\tbare = false\n")
    return path


def write_values(config_path, changes):
    edit_config(str(config_path.parent), lambda _: changes)


def read_values(config_path):
    return read_config(str(config_path.parent))


@pytest.mark.parametrize(
    "value", ["[include] headers", '[includeIf "x"]', "--unset", "a # b; c", 'say "x"\\', "é", ""]
)
def test_value_is_read_back_exactly(config_path, value):
    write_values(config_path, {TASK_KEY: [value]})
    assert read_values(config_path)[TASK_KEY] == [value]


@pytest.mark.parametrize("branch", ['a"b', "x]y", "v1.2/é", "-x", "#;'", "Upper"])
def test_keys_of_any_branch_are_written_and_deleted(config_path, branch):
    original_content = config_path.read_bytes()
    key = f"branch.{branch}.metertask"
    write_values(config_path, {key: ["login"]})
    assert read_values(config_path)[key] == ["login"]
    write_values(config_path, {key: []})
    assert config_path.read_bytes() == original_content


@pytest.mark.parametrize(
    "content",
    [
        b'[branch "main"] merge = x\n',
        b"[core]\n\ta = b\n\n\n",
        b"[core]\n\ta = b\n# comment\n",
        b"[alias]\n\tx = a \\\n\t b\n",
        b"[alias]\n\tx = a \\\n\n",
        b"[alias]\n\tx = a \\\n# b\n",
        b"[core]\n# comment \\\n",
        b'[core]\r\n\ta = b\r\n[branch "main"]\r\n\tmerge = x\r\n',
        b'[branch "empty"]\n[branch "caf\xe9"]\n\tmerge = \xe9\n',
    ],
)
def test_adding_and_deleting_keys_restores_the_file(config_path, content):
    config_path.write_bytes(content)
    changes = {TASK_KEY: ["login"], INTERVAL_KEY: ["1", "2"]}
    write_values(config_path, changes)
    assert changes.items() <= read_values(config_path).items()
    write_values(config_path, {TASK_KEY: [], INTERVAL_KEY: []})
    assert config_path.read_bytes() == content


@pytest.mark.parametrize("ending", [b"\\", b"\\\n"])
def test_trailing_line_continuation_does_not_absorb_a_new_section(sandbox, config_path, ending):
    config_path.write_bytes(b"[alias]\n\tx = status" + ending)
    write_values(config_path, {TASK_KEY: ["login"]})
    listing = sandbox.run_git("config", "--file", config_path, "--list")
    assert listing.splitlines() == ["alias.x=status", f"{TASK_KEY}=login"]


def test_values_of_a_list_are_replaced_and_deleted(config_path):
    write_values(config_path, {INTERVAL_KEY: ["a+", "b+", "c+", "d+"]})
    write_values(config_path, {INTERVAL_KEY: ["a+", "e+", "d+"]})
    assert read_values(config_path)[INTERVAL_KEY] == ["a+", "e+", "d+"]


def test_key_that_is_not_utf8_is_deleted(config_path):
    config_path.write_bytes(b'[branch "caf\xe9"]\n\tmeterTask = login\n')
    write_values(config_path, {key: [] for key in read_values(config_path)})
    assert config_path.read_bytes() == b""


def test_included_file_is_not_read(sandbox, config_path):
    included_path = sandbox.root / "included"
    included_path.write_text('[meter "abc"]\n\tinterval = 1\n')
    config_path.write_text(f"[core] [Include] path = {included_path}\n")
    assert read_values(config_path) == {"include.path": [str(included_path)]}


def test_failed_edit_changes_no_key(config_path):
    original_content = config_path.read_bytes()
    with pytest.raises(GitmeterError, match="Cannot write"):
        write_values(config_path, {TASK_KEY: ["login"], "invalid.key!": ["x"]})
    assert config_path.read_bytes() == original_content
