"""Running git."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import IO

from gitmeter.core.errors import GitmeterError

type GitResult = subprocess.CompletedProcess[bytes]

_PIPE_BYTES = 1 << 20
# These select one repository, and must not apply to a command in another.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
)
# Without these, any command in a partial clone would fetch a missing object from its remote.
# Older versions of git know only the second.
_OFFLINE_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def run_git(
    *args: str,
    inherit_environment: bool = False,
    stdin: bytes = b"",
    environment: dict[str, str] | None = None,
    allow_network: bool = False,
) -> GitResult:
    """Run git in the C locale, with the variables of `environment` added. It may exit non-zero.

    GIT_DIR and the other variables that select a repository apply only with `inherit_environment`.
    Git can reach a remote only with `allow_network`, which is for `sync` alone.
    """
    variables = _build_variables(inherit_environment, allow_network) | (environment or {})
    command = [find_git_executable(), *args]
    return subprocess.run(command, input=stdin, capture_output=True, env=variables)


@contextmanager
def stream_git_output(*args: str, stdin: bytes) -> Iterator[IO[bytes]]:
    """Yield git's standard output, which git goes on writing while the caller works."""
    from tempfile import TemporaryFile

    with TemporaryFile() as input_file:
        input_file.write(stdin)
        input_file.seek(0)
        with subprocess.Popen(
            [find_git_executable(), *args],
            stdin=input_file,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_build_variables(inherit_environment=False, allow_network=False),
        ) as process:
            assert process.stdout is not None
            if sys.platform == "linux":
                import fcntl

                with suppress(OSError):  # the default size only makes git wait sooner
                    fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            yield process.stdout


def _build_variables(inherit_environment: bool, allow_network: bool) -> dict[str, str]:
    variables = dict(os.environ)
    if not inherit_environment:
        for name in _REPOSITORY_VARIABLES:
            variables.pop(name, None)
    return variables | {"LC_ALL": "C"} | ({} if allow_network else _OFFLINE_VARIABLES)


def find_git_executable() -> str:
    """Return the absolute path of git. Start git only through this path."""
    return _search_path(os.environ.get("PATH", os.defpath))


@cache
def _search_path(search_path: str) -> str:
    """Search only absolute entries: a repository could supply a git in the working directory.

    On Windows, both CreateProcess and `shutil.which` search the working directory first.
    """
    filename = "git.exe" if sys.platform == "win32" else "git"
    for directory in search_path.split(os.pathsep):
        path = os.path.join(directory.strip('"'), filename)
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise GitmeterError("git is not on the PATH. Install git, or add it to PATH.")


def read_git_output(git_directory: str, *args: str, stdin: bytes = b"") -> str:
    """Return the standard output of a git command in `git_directory`, ignoring its exit code."""
    result = run_git("--git-dir", git_directory, *args, stdin=stdin)
    return result.stdout.decode(errors="replace")


def extract_error_message(result: GitResult) -> str:
    """Return the first line of git's standard error, without its severity and final period."""
    first_line = result.stderr.decode(errors="replace").strip().partition("\n")[0]
    return re.sub("^(fatal|error|warning): ", "", first_line).rstrip(".")
