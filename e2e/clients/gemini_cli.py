"""Gemini CLI, with a mock as its API."""

import json

from e2e.clients.executables import DUMMY_API_KEY, find_client_executable
from e2e.mocks.server import MockApi
from e2e.sandbox import Sandbox

MODEL = "gemini-2.5-pro"
SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False},
}


def configure_gemini_cli(sandbox: Sandbox, api: MockApi) -> list[str]:
    """Point Gemini CLI at `api`, and return the command that runs it without confirmations."""
    sandbox.environment |= {"GEMINI_API_KEY": DUMMY_API_KEY, "GOOGLE_GEMINI_BASE_URL": api.url}
    (sandbox.home_directory / ".gemini").mkdir(exist_ok=True)
    (sandbox.home_directory / ".gemini/settings.json").write_text(json.dumps(SETTINGS))
    script_path = find_client_executable("gemini-cli", "@google/gemini-cli/bundle/gemini.js")
    return ["node", script_path, "--yolo", "--model", MODEL]
