"""Copilot CLI, offline, with a mock of the Messages API as its provider."""

import json

from e2e.clients.executables import DUMMY_API_KEY, find_client_executable
from e2e.mocks.server import MockApi
from e2e.sandbox import Sandbox

MODEL = "claude-sonnet-4.5"


def configure_copilot_cli(sandbox: Sandbox, api: MockApi) -> list[str]:
    """Point Copilot CLI at `api`, and return the command that runs it without confirmations."""
    sandbox.environment |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_MODEL": MODEL,
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": api.url,
        "COPILOT_PROVIDER_API_KEY": DUMMY_API_KEY,
    }
    config_path = sandbox.home_directory / ".copilot/config.json"
    config_path.parent.mkdir(exist_ok=True)
    config_path.write_text(json.dumps({"trustedFolders": [str(sandbox.worktree)]}))
    executable = find_client_executable("copilot-cli", "@github/copilot-linux-*/copilot")
    return [executable, "--allow-all-tools"]
