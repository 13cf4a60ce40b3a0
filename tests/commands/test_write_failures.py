"""A full disk, and a stdout that is full or closed."""

import os

import pytest

from tests.support.datasets import BULK_CALL_COUNT, append_bulk_calls
from tests.support.interruption import run_with_file_size_limit


@pytest.mark.parametrize(
    ("command", "limit_bytes"), [("ingest", 0), ("ingest", 100_000), ("task x", 0)]
)
def test_full_disk_is_reported_and_loses_nothing(sandbox, repository, command, limit_bytes):
    append_bulk_calls(sandbox, repository)
    git_config = (repository / ".git/config").read_bytes()
    exit_code, stderr = run_with_file_size_limit(sandbox, limit_bytes, *command.split())
    assert (exit_code, stderr.count("\n")) == (1, 1), stderr
    assert "full" in stderr.replace(str(sandbox.root), "")
    assert (repository / ".git/config").read_bytes() == git_config
    assert sandbox.get_stored_output() == BULK_CALL_COUNT


def test_closed_stdout_exits_silently_with_the_sigpipe_status(sandbox, repository):
    sandbox.append_call(repository)
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    process = sandbox.spawn_cli("log", stdout=write_descriptor)
    os.close(write_descriptor)
    _, stderr = process.communicate()
    assert (process.returncode, stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="requires /dev/full")
def test_full_stdout_is_reported_in_one_line(sandbox, repository):
    sandbox.append_call(repository)
    with open("/dev/full", "w") as full_device:
        process = sandbox.spawn_cli("report", stdout=full_device)
    _, stderr = process.communicate()
    assert (process.returncode, stderr.count("\n")) == (1, 1)
