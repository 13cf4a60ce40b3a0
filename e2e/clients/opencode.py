"""OpenCode, with a mock of the Gemini API as its provider."""

import json

from e2e.clients.executables import DUMMY_API_KEY, find_client_executable
from e2e.mocks.server import MockApi
from e2e.sandbox import Sandbox

MODEL = "gemini-2.5-pro"
DISABLED_FEATURES = ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "AUTOUPDATE")


def configure_opencode(sandbox: Sandbox, api: MockApi) -> list[str]:
    """Point OpenCode at `api`, and return the command that sends it a prompt."""
    sandbox.environment |= {f"OPENCODE_DISABLE_{name}": "1" for name in DISABLED_FEATURES}
    provider = {
        "npm": "@ai-sdk/google",
        "options": {"baseURL": f"{api.url}/v1beta", "apiKey": DUMMY_API_KEY},
        "models": {MODEL: {"limit": {"context": 1_000_000, "output": 8000}}},
    }
    config_path = sandbox.home_directory / ".config/opencode/opencode.json"
    config_path.parent.mkdir(parents=True, exist_ok=True)
    config_path.write_text(json.dumps({"permission": "allow", "provider": {"mock": provider}}))
    executable = find_client_executable("opencode", "opencode-linux-*/bin/opencode")
    return [executable, "run", "--model", f"mock/{MODEL}"]
