import os
import sys
import time

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from gitmeter.core import timestamps  # noqa: E402
from tests.support.sandbox import Sandbox  # noqa: E402

GLOBAL_GIT_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[protocol "file"]
allow = always
[maintenance]
auto = false
"""

# Windows cannot start a process or open a socket without these.
WINDOWS_VARIABLES = ("COMSPEC", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP")

settings.register_profile(
    "gitmeter",
    derandomize=bool(os.environ.get("CI")),
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("gitmeter")


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch, capfd):
    """Give every test a throwaway home directory, a clean environment and an injected clock."""
    sandbox = Sandbox(tmp_path.resolve(), monkeypatch, capfd)
    sandbox.home.mkdir()
    (sandbox.home / ".gitconfig").write_text(GLOBAL_GIT_CONFIG)
    environment = {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "HOME": str(sandbox.home),
        "GITMETER_HOME": str(sandbox.data_directory),
        "GITMETER_DEBUG": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(sandbox.root),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "COLUMNS": "80",
    }
    if sys.platform == "win32":
        environment |= {name: os.environ[name] for name in WINDOWS_VARIABLES if name in os.environ}
        environment["USERPROFILE"] = str(sandbox.home)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    if hasattr(time, "tzset"):
        time.tzset()
    monkeypatch.chdir(sandbox.root)
    monkeypatch.setattr(timestamps, "clock", sandbox.get_time_ms)
    return sandbox


@pytest.fixture
def repository(sandbox):
    """Create a measured clone without hooks, and make it the current directory."""
    path = sandbox.create_repository("acme")
    os.chdir(path)
    sandbox.run_cli("on", "--no-hooks")
    return path


@pytest.fixture
def append_branch_call(sandbox, repository):
    """Return a function that appends a call on a branch, seconds apart from other events.

    Reflogs have a resolution of one second, so branch operations need that distance.
    """

    def append_call(name, branch, **fields):
        sandbox.advance_clock()
        record = sandbox.append_call(repository, name, branch=branch, **fields)
        sandbox.advance_clock()
        return record

    return append_call
