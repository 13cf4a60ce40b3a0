import socket

import pytest

from e2e.clients.executables import find_client_executable


def test_client_executable_is_refused_when_another_interface_exists(monkeypatch):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    with pytest.raises(pytest.fail.Exception, match="Expected only loopback, found eth0"):
        find_client_executable("claude-code", "*")
