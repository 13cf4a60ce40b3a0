import pytest

from tests.support.hooks import HookClient


@pytest.fixture
def client(sandbox, repository):
    """Return a client in a measured clone that has hooks and is on the undeclared branch feat."""
    sandbox.run_cli("on")
    sandbox.run_git("switch", "-c", "feat")
    return HookClient(sandbox, repository)
