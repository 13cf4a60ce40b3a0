from functools import partial

import pytest

from tests.support.budgets import StatusLineClient, TranscriptHookClient, append_priced_call


@pytest.fixture
def client(sandbox, repository):
    """Return a client in a clone with hooks, on the branch feat of the task login (ABC-1)."""
    sandbox.run_cli("on")
    sandbox.run_git("switch", "-c", "feat")
    sandbox.run_cli("task", "login", "--ticket", "ABC-1")
    return TranscriptHookClient(sandbox, repository)


@pytest.fixture
def status_line(sandbox, repository, client):
    return StatusLineClient(sandbox, repository)


@pytest.fixture
def spend_dollars(sandbox, repository, client):
    return partial(append_priced_call, sandbox, repository)
