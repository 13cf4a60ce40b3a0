"""A temporary directory with real repositories and client files, in which gitmeter runs."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from typing import NamedTuple

from gitmeter.cli.main import run_cli
from tests.support.named_calls import CallRegistry
from tests.support.transcripts import (
    SESSION_1,
    append_to_file,
    build_assistant_record,
    encode_line,
)

BIRTH_TIME_LAG_MS = 30  # file systems take birth times from a coarse clock


class CliResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def read_system_clock():
    return time.time_ns() // 1_000_000


def wait_until(condition, timeout_seconds=30):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"Timed out after {timeout_seconds} seconds"
        time.sleep(0.05)


class Sandbox:
    """The methods that run the CLI take its arguments, and `cwd` and `env` for that run only."""

    def __init__(self, root, monkeypatch, capfd):
        self.root = root
        self.home = root / "home"
        self.data_directory = root / "store"
        self.ledger_path = self.data_directory / "ledger.sqlite"
        self.key_path = self.data_directory / "key"
        self.claude_directory = self.home / ".claude"
        self.codex_directory = self.home / ".codex"
        self.monkeypatch = monkeypatch
        self.capfd = capfd
        self.calls = CallRegistry()
        self._base_time_ms = 0
        self._clock_offset_ms = 0
        self._is_clock_frozen = False

    def get_time_ms(self):
        """Read the injected clock: the system time plus an offset, and strictly increasing."""
        self._base_time_ms += 1
        if not self._is_clock_frozen:
            self._base_time_ms = max(self._base_time_ms, read_system_clock())
        return self._base_time_ms + self._clock_offset_ms

    def advance_clock(self, seconds=5):
        """Advance the clock of gitmeter and of reflogs. Subprocesses keep the system time."""
        self._clock_offset_ms += round(seconds * 1000)

    def set_clock(self, time_ms):
        self._clock_offset_ms += time_ms - self.get_time_ms()

    def freeze_clock(self):
        """Move the clock to the next whole second. Each read then adds 1 ms."""
        second_ms = (self.get_time_ms() // 1000 + 1) * 1000
        self._is_clock_frozen = True
        self.set_clock(second_ms)

    def wait_for_later_birth_time(self):
        """Sleep until a new file's birth time is later than every event so far."""
        lead_ms = max(0, self._base_time_ms - read_system_clock())
        time.sleep((lead_ms + BIRTH_TIME_LAG_MS) / 1000)

    def run_git(self, *args, cwd=None):
        """Run git, assert that it succeeds, and return its stripped stdout."""
        environment = os.environ | {"GIT_COMMITTER_DATE": f"{self.get_time_ms() // 1000} +0000"}
        command = ["git", *map(str, args)]
        process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True)
        assert process.returncode == 0, process.stderr
        return process.stdout.decode().strip()

    def create_repository(self, name, *init_options, commit=True):
        path = self.root / name
        self.run_git("init", "-q", *init_options, path)
        if commit:
            self.run_git("commit", "--allow-empty", "-m", name, cwd=path)
        return path

    def run_cli_unchecked(self, *args, cwd=None, env=None):
        """Run the CLI in this process and return a `CliResult`."""
        self.capfd.readouterr()
        with self.monkeypatch.context() as patch:
            if cwd:
                patch.chdir(cwd)
            for name, value in (env or {}).items():
                patch.setenv(name, str(value))
            exit_code = run_cli([str(arg) for arg in args])
        return CliResult(exit_code, *self.capfd.readouterr())

    def run_cli(self, *args, **options):
        """Run the CLI, assert that it succeeds, and return its stdout."""
        result = self.run_cli_unchecked(*args, **options)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def run_cli_expecting_error(self, *args, exit_code=1, **options):
        """Run the CLI, assert that it fails with one line on stderr, and return that line."""
        result = self.run_cli_unchecked(*args, **options)
        assert (result.exit_code, result.stdout) == (exit_code, ""), result
        assert result.stderr.count("\n") == 1, result
        return result.stderr

    def run_json(self, *args, **options):
        document = json.loads(self.run_cli(*args, "--json", **options))
        assert document["version"] == 1
        return document

    def spawn_cli(self, *args, **popen_options):
        """Start the CLI in a subprocess and return its `Popen`."""
        command = [sys.executable, "-m", "gitmeter", *map(str, args)]
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, **(defaults | popen_options))

    def get_transcript_path(self, session=SESSION_1):
        return self.claude_directory / "projects" / "-acme" / f"{session}.jsonl"

    def build_call(self, cwd, name=None, *, time_ms=None, **fields):
        """Build the record of a call, by default at the current time.

        Pass `name` to identify the call in `get_stored_calls` and `get_calls_by`, or `output` to
        set its token count. `fields` are the options of `build_assistant_record`.
        """
        if name is not None:
            assert "output" not in fields, "Pass either name or output"
            call = self.calls.register_call(name)
            fields = {"output": call.output_count, "message_number": call.message_number} | fields
        return build_assistant_record(cwd, time_ms or self.get_time_ms(), **fields)

    def append_call(self, cwd, name=None, *, session=SESSION_1, **fields):
        """Append the result of `build_call` to the transcript of `session`, and return it."""
        record = self.build_call(cwd, name, session=session, **fields)
        self.append_record(record, session)
        return record

    def append_record(self, record, session=SESSION_1):
        append_to_file(self.get_transcript_path(session), encode_line(record))

    def get_stored_totals(self):
        """Ingest, and return the totals of the whole ledger."""
        return self.run_json("report", "--all", cwd=self.root)["totals"]

    def get_stored_calls(self):
        """Ingest, and return the names of all calls in the ledger."""
        return self.calls.decode_names(self.get_stored_totals())

    def get_stored_output(self):
        """Ingest, and return the output token count of the whole ledger."""
        return self.get_stored_totals()["output"]

    def get_calls_by(self, axis, *args, **options):
        """Run `report --by axis` and return the names of the calls for each value."""
        rows = self.run_json("report", "--by", axis, *args, **options)["rows"]
        return self.calls.group_names(rows, axis.replace("-", "_"))

    def get_output_by(self, axis, *args, **options):
        """Run `report --by axis` and return the output token count for each value."""
        output_counts = Counter()
        for row in self.run_json("report", "--by", axis, *args, **options)["rows"]:
            output_counts[row[axis.replace("-", "_")]] += row["output"]
        return dict(output_counts)

    def read_data_directory_bytes(self):
        paths = self.data_directory.rglob("*")
        return b"".join(path.read_bytes() for path in paths if path.is_file())

    def delete_ledger_and_backup(self):
        self.ledger_path.unlink()
        (self.data_directory / "backup.sqlite").unlink(missing_ok=True)
