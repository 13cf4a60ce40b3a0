"""The supported clients. The prompt hook imports this module, so it imports theirs on demand."""

from importlib import import_module
from typing import TYPE_CHECKING

from gitmeter.model.hook_events import ClientDirectory as ClientDirectory

if TYPE_CHECKING:
    from gitmeter.clients.hook_protocol import HookAdapter
    from gitmeter.clients.protocol import Client

# In each package, `client.py` exports CLIENT, and an optional `hooks.py` exports HOOK_ADAPTER.
_PACKAGES_BY_CLIENT_NAME = {
    "claude-code": "gitmeter.clients.claude_code",
    "codex": "gitmeter.clients.codex",
    "gemini-cli": "gitmeter.clients.gemini_cli",
    "opencode": "gitmeter.clients.opencode",
    "copilot-cli": "gitmeter.clients.copilot_cli",
}
CLIENT_NAMES = tuple(_PACKAGES_BY_CLIENT_NAME)


def get_client(name: str) -> Client:
    """Return the client with `name`, which must be in CLIENT_NAMES."""
    client: Client = import_module(f"{_PACKAGES_BY_CLIENT_NAME[name]}.client").CLIENT
    return client


def list_clients() -> list[Client]:
    return [get_client(name) for name in CLIENT_NAMES]


def get_hook_adapter(name: str) -> HookAdapter | None:
    """Return the hook adapter of the client `name`, or None if it has none or is unknown."""
    if name not in _PACKAGES_BY_CLIENT_NAME:
        return None
    module_name = f"{_PACKAGES_BY_CLIENT_NAME[name]}.hooks"
    try:
        adapter: HookAdapter = import_module(module_name).HOOK_ADAPTER
    except ModuleNotFoundError as error:
        if error.name != module_name:
            raise
        return None
    return adapter


def list_hook_adapters() -> list[HookAdapter]:
    return [adapter for name in CLIENT_NAMES if (adapter := get_hook_adapter(name))]


def get_current_session_id() -> str | None:
    """Return the id of the session whose shell runs this process.

    If one client runs inside another, the later one in CLIENT_NAMES takes precedence.
    """
    for client in reversed(list_clients()):
        if session_id := client.get_current_session_id():
            return session_id
    return None


def list_client_directories() -> list[ClientDirectory]:
    """Return the directories where each client writes, by default and in this environment."""
    return [
        ClientDirectory(client.name, path)
        for client in list_clients()
        for path in client.list_directories()
    ]
