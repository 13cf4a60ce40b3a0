"""Output through git's pager."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from gitmeter.git.process import find_git_executable, run_git

_GIT_FALSE_VALUES = ("false", "no", "off", "0")
_GIT_PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}
_PAGER_ALIAS = "gitmeter-pager"


def print_with_pager(text: str | Iterable[str], settings: Mapping[str, str]) -> None:
    """Print escaped `text`, or its chunks as they are produced, through the pager on a terminal.

    If the pager fails, everything is printed on stdout instead.
    """
    chunks: Iterator[str] = filter(None, [text] if isinstance(text, str) else text)
    sent_chunks = [next(chunks, "")]
    pager = _find_pager(settings) if sent_chunks[0] else None
    if pager is None or not _run_pager(pager, sent_chunks, chunks):
        sys.stdout.writelines(chain(sent_chunks, chunks))


def _find_pager(settings: Mapping[str, str]) -> str | None:
    """Return the shell command of the pager, or None if output must not be paged."""
    if not sys.stdout.isatty() or settings.get("pager.meter", "").lower() in _GIT_FALSE_VALUES:
        return None
    pager = os.fsdecode(run_git("var", "GIT_PAGER", inherit_environment=True).stdout).strip()
    # On Windows, git's own `less` is on the PATH of git's shell only.
    is_missing_program = sys.platform != "win32" and pager.isalnum() and not shutil.which(pager)
    return None if pager in ("", "cat") or is_missing_program else pager


def _run_pager(pager: str, sent_chunks: list[str], chunks: Iterator[str]) -> bool:
    """Send `sent_chunks`, then move `chunks` into it as each is sent. Return False on failure.

    git starts a shell alias exactly as it starts a pager, and on Windows with its own `sh`.
    """
    command = [find_git_executable(), "-c", f"alias.{_PAGER_ALIAS}=!{pager}", _PAGER_ALIAS]
    sys.stdout.flush()
    process = subprocess.Popen(command, stdin=subprocess.PIPE, env=_GIT_PAGER_DEFAULTS | os.environ)
    is_interrupted = False
    try:
        if all(_send_chunk(process, chunk) for chunk in sent_chunks):
            for chunk in chunks:
                sent_chunks.append(chunk)
                if not _send_chunk(process, chunk):
                    break
    except KeyboardInterrupt:
        is_interrupted = True
    finally:
        is_interrupted |= _wait_for_pager(process)
    return is_interrupted or process.returncode == 0


def _send_chunk(process: subprocess.Popen[bytes], chunk: str) -> bool:
    """Return False if the pager has exited, which raises EPIPE, or EINVAL on Windows."""
    assert process.stdin is not None
    try:
        process.stdin.write(chunk.encode(sys.stdout.encoding, "replace"))
        process.stdin.flush()
    except OSError:
        return False
    return True


def _wait_for_pager(process: subprocess.Popen[bytes]) -> bool:
    """Wait for the exit, and return whether Ctrl-C, which is meant for the pager, was pressed."""
    assert process.stdin is not None
    is_interrupted = False
    while process.returncode is None:
        try:
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.wait()
        except KeyboardInterrupt:
            is_interrupted = True
    return is_interrupted
