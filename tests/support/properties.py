"""Settings and isolation for Hypothesis tests that run the CLI."""

import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings

from gitmeter.core import timestamps
from tests.support.sandbox import Sandbox

# An example runs many commands, so there are few examples and a failure is not shrunk.
# Hypothesis does not reset fixtures between examples: call `create_example_sandbox`.
SANDBOX_SETTINGS = settings(
    max_examples=int(os.environ.get("PYTEST_PROPERTY_EXAMPLES", 5)),
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def create_example_sandbox(parent):
    """Return an empty sandbox inside the sandbox `parent`, and switch the environment to it."""
    root = Path(tempfile.mkdtemp(prefix="example-", dir=parent.root))
    sandbox = Sandbox(root, parent.monkeypatch, parent.capfd)
    sandbox.home.mkdir()
    shutil.copy(parent.home / ".gitconfig", sandbox.home)
    sandbox.monkeypatch.setenv("HOME", str(sandbox.home))
    sandbox.monkeypatch.setenv("GITMETER_HOME", str(sandbox.data_directory))
    sandbox.monkeypatch.setattr(timestamps, "clock", sandbox.get_time_ms)
    sandbox.monkeypatch.chdir(root)
    return sandbox


def create_measured_repository(sandbox):
    """Do for one example what the `repository` fixture does for one test."""
    path = sandbox.create_repository("acme")
    os.chdir(path)
    sandbox.run_cli("on", "--no-hooks")
    return path
