"""Run a command while serving the host's git and birth times to Wine, on the loopback interface.

Usage: git_server.py PORT COMMAND... git_client.c describes the messages.
"""

import os
import re
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

from gitmeter.git.identity import read_identity

_WINDOWS_PATH = re.compile(r"(--[\w-]+=)?([cz]:)([\\/].*)", re.DOTALL | re.IGNORECASE)
_FORWARDED_VARIABLE = re.compile("GIT_.*|HOME|LC_ALL|LESS|PAGER|TZ|XDG_CONFIG_HOME")
# Where the output of each subcommand has an absolute path.
_PATH_POSITIONS = {
    "rev-parse": rb"(?m)^(?=/)",
    "worktree": rb"(?<=worktree )(?=/)",
    "config": rb"(?<=file:)(?=/[^/])",
}


def convert_to_host_path(text: str) -> str:
    """Convert a path with a drive letter, alone or as an option's value. Other text is kept."""
    if not (match := _WINDOWS_PATH.fullmatch(text)):
        return text
    path = Path(os.environ["WINEPREFIX"], "dosdevices", match[2].lower()).resolve()
    for name in match[3].replace("\\", "/").split("/"):
        if path.is_dir() and not (path / name).exists():  # Windows ignores letter case
            name = next(
                (other for other in os.listdir(path) if other.lower() == name.lower()), name
            )
        path /= name
    return f"{match[1] or ''}{path}"


class RequestHandler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        if self.rfile.read(1) == b"G":
            self._run_git()
        else:
            identity = read_identity(convert_to_host_path(self._read_text()))
            self.wfile.write(struct.pack("q", (identity and identity.birth_ns) or 0))

    def _run_git(self) -> None:
        directory = convert_to_host_path(self._read_text())
        variables = (entry.partition("=") for entry in self._read_text().split("\0"))
        environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"]} | {
            name: convert_to_host_path(value)
            for name, _, value in variables
            if _FORWARDED_VARIABLE.fullmatch(name)
        }
        _, *arguments = [self._read_text() for _ in range(self._read_integer())]
        result = subprocess.run(
            ["git", *map(convert_to_host_path, arguments)],
            cwd=directory,
            env=environment,
            input=self._read_message(),
            capture_output=True,
        )
        for subcommand in _PATH_POSITIONS.keys() & arguments:
            result.stdout = re.sub(_PATH_POSITIONS[subcommand], b"Z:", result.stdout)
        messages = [struct.pack("i", len(data)) + data for data in (result.stdout, result.stderr)]
        self.wfile.write(b"".join(messages) + struct.pack("i", result.returncode))

    def _read_integer(self) -> int:
        return struct.unpack("i", self.rfile.read(4))[0]

    def _read_message(self) -> bytes:
        return self.rfile.read(self._read_integer())

    def _read_text(self) -> str:
        return self._read_message().decode("utf-16-le", "surrogatepass")


def main() -> int:
    port, *command = sys.argv[1:]
    server = socketserver.ThreadingTCPServer(("127.0.0.1", int(port)), RequestHandler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main())
