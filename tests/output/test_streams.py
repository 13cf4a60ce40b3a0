"""Messages, encodings and pagers, on a terminal and on a pipe."""

import io
import os
import re
import sys

import pytest

from gitmeter.cli.pager import print_with_pager
from gitmeter.cli.streams import configure_streams

TERMINAL_WIDTH = 50


def patch_terminal(monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(TERMINAL_WIDTH))
    monkeypatch.setenv("NO_COLOR", "1")


@pytest.mark.parametrize("command", ["on", "share", "export -o s.json", "report --by colour"])
def test_messages_wrap_on_a_terminal_and_commands_stay_whole(
    sandbox, repository, monkeypatch, command
):
    patch_terminal(monkeypatch)
    sandbox.append_call(repository)
    result = sandbox.run_cli_unchecked(*command.split())
    lines = (result.stdout + result.stderr).splitlines()
    assert len(lines) > 1
    for line in lines:
        assert line.count("`") % 2 == 0
        is_unbreakable = " " not in re.sub("`.*?`|^  git .*", "", line).strip()
        assert len(line) <= TERMINAL_WIDTH or is_unbreakable


def test_piped_message_is_one_line(sandbox):
    assert len(sandbox.run_cli_expecting_error("report", "--by", "colour", exit_code=2)) > 100


def test_redirected_streams_are_utf8_with_line_feeds(monkeypatch):
    buffers = {"stdout": io.BytesIO(), "stderr": io.BytesIO()}
    with monkeypatch.context() as patch:
        for name, buffer in buffers.items():
            patch.setattr(sys, name, io.TextIOWrapper(buffer, "cp1252", newline="\r\n"))
        configure_streams()
        for name, buffer in buffers.items():
            print("名é", file=getattr(sys, name), flush=True)
            assert buffer.getvalue() == "名é\n".encode()


def test_quoted_pager_runs_in_the_shell(sandbox, monkeypatch, capfd):
    patch_terminal(monkeypatch)
    path = sandbox.root / "my pager"
    path.write_text('#!/bin/sh\nsed "s/^/$1/"\n')
    os.chmod(path, 0o755)
    sandbox.run_git("config", "--global", "core.pager", f"\"{path}\" 'a b:' | cat")
    print_with_pager("text\n", {})
    assert capfd.readouterr().out == "a b:text\n"


@pytest.mark.parametrize("pager", ["/missing/pager -R", "false", "cat >/dev/null; exit 3", "'"])
def test_failing_pager_loses_nothing(monkeypatch, capfd, pager):
    patch_terminal(monkeypatch)
    monkeypatch.setenv("GIT_PAGER", pager)
    chunks = [f"{number}\n" * 10_000 for number in range(20)]
    print_with_pager(iter(chunks), {})
    assert capfd.readouterr().out == "".join(chunks)


def test_help_lists_commands_in_the_order_of_use(sandbox):
    names = re.findall(r"^  ([a-z]+)  ", sandbox.run_cli("-h"), re.MULTILINE)
    for earlier, later in (
        ("on", "task"),
        ("task", "off"),
        ("report", "log"),
        ("doctor", "forget"),
    ):
        assert names.index(earlier) < names.index(later)
