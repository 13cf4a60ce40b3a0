import os

import pytest


@pytest.fixture
def repository(sandbox):
    """Create a measured clone on `feat`, with a space and non-ASCII characters in its path."""
    path = sandbox.create_repository("ácme 项目", "--initial-branch=feat")
    os.chdir(path)
    sandbox.run_cli("on", "--no-hooks")
    return path
