"""A temporary home directory and clone, and the timing of commands in them."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from gitmeter.core.paths import BACKUP_FILENAME, LEDGER_FILENAME

type Command = Sequence[str | Path]

GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.invalid\n"
MEMORY_SAMPLE_INTERVAL_SECONDS = 0.02


class Sandbox:
    """A repository with one commit on `main`, and an environment that inherits only PATH."""

    def __init__(self, root_directory: Path):
        self.home_directory = root_directory / "home"
        self.worktree = root_directory / "repo"
        self.data_directory = root_directory / "store"
        self._saved_ledger_path = root_directory / "saved.sqlite"
        self.worktree.mkdir(parents=True)
        self.home_directory.mkdir()
        (self.home_directory / ".gitconfig").write_text(GIT_CONFIG)
        self.environment = {
            "HOME": str(self.home_directory),
            "GITMETER_HOME": str(self.data_directory),
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "LANG": "C.UTF-8",
            "TZ": "Europe/Berlin",
        }
        self.run_git("init", "-q", "-b", "main")
        self.run_git("commit", "-q", "--allow-empty", "-m", "Start")

    def run_command(
        self, command: Command, stdin: str = "", environment: Mapping[str, str] | None = None
    ) -> str:
        """Run `command` in the worktree and return its stdout. A failure ends the benchmark."""
        result = subprocess.run(
            command,
            cwd=self.worktree,
            env={**self.environment, **(environment or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if result.returncode:
            sys.exit(f"{command} exited with status {result.returncode}: {result.stderr}")
        return result.stdout

    def run_git(self, *args: str | Path, stdin: str = "") -> str:
        return self.run_command(["git", *args], stdin)

    def run_cli(self, *args: str | Path) -> str:
        return self.run_git("meter", *args)

    def time_command(
        self,
        command: Command,
        run_count: int = 7,
        setup: Callable[[], object] | None = None,
        stdin: str = "",
        environment: Mapping[str, str] | None = None,
    ) -> float:
        """Return the median duration in seconds. `setup` precedes each run, and is not timed."""
        durations = []
        for _ in range(run_count):
            if setup:
                setup()
            start_time = time.perf_counter()
            self.run_command(command, stdin, environment)
            durations.append(time.perf_counter() - start_time)
        return statistics.median(durations)

    def time_cli(
        self, *args: str | Path, run_count: int = 7, setup: Callable[[], object] | None = None
    ) -> float:
        return self.time_command(["git", "meter", *args], run_count, setup)

    def measure_peak_megabytes(self, command: Command) -> float:
        """Return the peak memory of all of `command`'s processes, counting shared pages once."""
        process = psutil.Popen(
            command, cwd=self.worktree, env=self.environment, stdout=subprocess.DEVNULL
        )
        peak_bytes = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):  # a process exited during the sample
                peak_bytes = max(peak_bytes, _sum_process_tree_memory(process))
            time.sleep(MEMORY_SAMPLE_INTERVAL_SECONDS)
        return peak_bytes / 1e6

    def save_ledger(self) -> None:
        """Save the ledger for `restore_ledger`. No process may have it open."""
        shutil.copy(self.data_directory / LEDGER_FILENAME, self._saved_ledger_path)

    def restore_ledger(self) -> None:
        for path in self.data_directory.glob("ledger*"):
            path.unlink()
        (self.data_directory / BACKUP_FILENAME).unlink(missing_ok=True)
        shutil.copy(self._saved_ledger_path, self.data_directory / LEDGER_FILENAME)


def _sum_process_tree_memory(root_process: psutil.Process) -> int:
    processes = [root_process, *root_process.children(recursive=True)]
    samples = [process.memory_full_info() for process in processes]
    return sum(getattr(sample, "pss", sample.rss) for sample in samples)
