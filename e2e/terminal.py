"""An interactive program, driven through a tmux server that is private to the test."""

import shutil
from collections.abc import Callable
from typing import Self

from e2e.sandbox import Sandbox
from e2e.waiting import wait_until

SOCKET_PATH = "../tmux.socket"  # relative, since a socket's path is limited to about 100 bytes


class Terminal:
    """A context manager that runs the shell command `command` in the sandbox's worktree."""

    def __init__(self, sandbox: Sandbox, command: str):
        self._sandbox = sandbox
        self._command = command

    def __enter__(self) -> Self:
        self._run_tmux("new-session", "-d", "-x", "200", "-y", "100", self._command)
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._run_tmux("kill-server", check=False)  # the server exits when the program does

    def capture_screen(self) -> str:
        return self._run_tmux("capture-pane", "-p")

    def type_text(self, text: str) -> None:
        self._run_tmux("send-keys", "-l", text)

    def press_key(self, key_name: str) -> None:
        self._run_tmux("send-keys", key_name)

    def wait_for_screen(self, predicate: Callable[[str], bool], description: str) -> None:
        wait_until(
            lambda: predicate(self.capture_screen()),
            lambda: f"{description}:\n{self.capture_screen()}",
        )

    def wait_for_line(self, text: str) -> str:
        """Wait until `text` is on the screen, and return the last line that contains it."""
        lines = wait_until(
            lambda: [line for line in self.capture_screen().splitlines() if text in line],
            lambda: f"{text!r} on the screen:\n{self.capture_screen()}",
        )
        return lines[-1].strip()

    def _run_tmux(self, *args: str, check: bool = True) -> str:
        tmux_command = [shutil.which("tmux"), "-f", "/dev/null", "-S", SOCKET_PATH]
        return self._sandbox.run_command(*tmux_command, *args, check=check)
