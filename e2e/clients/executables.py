"""Access to the client executables that scripts/e2e installed."""

import os
import socket
from pathlib import Path

import pytest

DUMMY_API_KEY = "dummy-key-that-no-service-accepts"


def find_client_executable(package_name: str, pattern: str) -> str:
    """Return the file that matches `pattern` in the node_modules of e2e/packages/`package_name`.

    Tests get every executable from here, so that no client starts outside the network namespace.
    """
    if interfaces := [name for _, name in socket.if_nameindex() if name != "lo"]:
        pytest.fail(f"Expected only loopback, found {', '.join(interfaces)}. Run scripts/e2e.")
    clients_directory = os.environ.get("E2E_CLIENTS_DIRECTORY")
    if not clients_directory:
        pytest.fail("E2E_CLIENTS_DIRECTORY is not set. Run scripts/e2e.")
    modules_directory = Path(clients_directory, package_name, "node_modules")
    paths = sorted(modules_directory.glob(pattern))
    if not paths:
        pytest.fail(f"No file matches {pattern} in {modules_directory}. Run scripts/e2e.")
    return str(paths[0])
