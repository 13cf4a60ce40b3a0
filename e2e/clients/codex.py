"""Codex, with a mock as its model provider."""

from e2e.clients.executables import DUMMY_API_KEY, find_client_executable
from e2e.mocks.server import MockApi
from e2e.sandbox import Sandbox

# Codex's own sandbox would stop `git meter task` from writing to the ledger and to .git.
CONFIG_TEMPLATE = """\
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""


def configure_codex(sandbox: Sandbox, api: MockApi) -> str:
    """Point Codex at `api`, and return its executable."""
    sandbox.environment["MOCK_KEY"] = DUMMY_API_KEY
    (sandbox.home_directory / ".codex").mkdir(exist_ok=True)
    (sandbox.home_directory / ".codex/config.toml").write_text(CONFIG_TEMPLATE.format(url=api.url))
    return find_client_executable("codex", "@openai/codex-linux-*/vendor/*/bin/codex")
