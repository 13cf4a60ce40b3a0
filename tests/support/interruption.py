"""Kill injection: interrupt a command at random points at which it has just written something.

Run as a module, this is the interrupted process:

    python -m tests.support.interruption SIGNAL_NUMBER OPERATION_INDEX COMMAND...

It sends itself the signal after file or ledger operation number OPERATION_INDEX, counted from 1.
With 0 it runs to the end, and prints the names of the operations on its last line.
"""

import importlib
import os
import pkgutil
import random
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

PROJECT_DIRECTORY = Path(__file__).parents[2]
# The names of the C functions that count as operations.
OPERATION_NAMES = {
    *("execute", "executemany", "executescript", "commit", "backup"),
    *("replace", "unlink", "write", "fsync", "chmod", "utime"),
    "waitpid",  # git has ended, and may have written something
}


def iterate_interrupted_runs(
    sandbox,
    *command,
    repository=None,
    directories=(),
    first_operation=None,
    operation_count=None,
    signal_number=signal.SIGKILL,
    trial_count=4,
):
    """Run `command` up to `trial_count` times, and yield each interrupted `CompletedProcess`.

    Every run starts with the data directory, `directories` and the git config of `repository` as
    they are now. `first_operation`, one of OPERATION_NAMES, and `operation_count` narrow the range
    of operations to interrupt. Set PYTEST_KILL_TRIALS to override `trial_count`.
    """
    snapshots = {
        directory: sandbox.root / f"snapshot-{index}"
        for index, directory in enumerate([sandbox.data_directory, *directories])
    }
    for directory, snapshot in snapshots.items():
        _replace_directory(snapshot, directory)
    git_config = (repository / ".git/config").read_bytes() if repository else None

    def run_trial(operation_index):
        for directory, snapshot in snapshots.items():
            _replace_directory(directory, snapshot)
        if repository:
            (repository / ".git/config").write_bytes(git_config)
        process = _run_interrupted_process(signal_number, operation_index, command)
        if repository:
            (repository / ".git/config.lock").unlink(missing_ok=True)  # git's advice to its users
        return process

    complete_run = run_trial(0)
    assert complete_run.returncode == 0, complete_run.stderr
    operation_names = complete_run.stdout.splitlines()[-1].split()
    first_index = operation_names.index(first_operation) + 1 if first_operation else 1
    operation_indexes = range(first_index, len(operation_names))[:operation_count]
    trial_count = int(os.environ.get("PYTEST_KILL_TRIALS", trial_count))
    rng = random.Random(command[0])
    exit_codes = set()
    for index in rng.sample(operation_indexes, min(trial_count, len(operation_indexes))):
        process = run_trial(index)
        exit_codes.add(process.returncode)
        yield process
        if repository:
            sandbox.run_git("status", cwd=repository)
    assert exit_codes - {0}, f"No run of {command} was interrupted"


def run_with_file_size_limit(sandbox, limit_bytes, *command):
    """Simulate a full disk with RLIMIT_FSIZE. Return the exit code and stderr of `command`."""

    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # a .pyc would be truncated
    process = sandbox.spawn_cli(*command, preexec_fn=set_limit, env=environment)
    _, stderr = process.communicate()
    return process.returncode, stderr


def _replace_directory(destination, source):
    """Make `destination` a copy of `source`, or delete it if `source` does not exist."""
    shutil.rmtree(destination, ignore_errors=True)
    if source.exists():
        shutil.copytree(source, destination)


def _run_interrupted_process(signal_number, operation_index, command):
    arguments = [int(signal_number), operation_index, *command]
    process = subprocess.run(
        [sys.executable, "-m", __name__, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(PROJECT_DIRECTORY)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "Traceback" not in process.stderr, process.stderr
    return process


def _preload_modules():
    """Import before profiling starts, so that no interruption is spent inside an import."""
    for package_name in ("gitmeter.operations", "gitmeter.cli.commands"):
        package = importlib.import_module(package_name)
        for module in pkgutil.iter_modules(package.__path__, f"{package_name}."):
            importlib.import_module(module.name)
    for name in ("gitmeter.cli.app", "pygit2", "portalocker"):
        importlib.import_module(name)


def _run_until_interrupted(signal_number, operation_index, command):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    from gitmeter.cli.main import run_cli
    from tests.support.limits import set_limits

    _preload_modules()
    set_limits(setattr, calls_per_commit=200, job_bytes=60_000, block_bytes=20_000)
    process_id = os.getpid()
    operation_names = []

    def count_operation(frame, event, function):
        if event != "c_return" or function.__name__ not in OPERATION_NAMES:
            return
        is_string_method = isinstance(getattr(function, "__self__", None), str | bytes)
        if not is_string_method and os.getpid() == process_id:
            operation_names.append(function.__name__)
            if len(operation_names) == operation_index:
                os.kill(process_id, signal_number)

    sys.setprofile(count_operation)
    exit_code = run_cli(command)
    sys.setprofile(None)
    print(*operation_names)
    return exit_code


if __name__ == "__main__":
    sys.exit(_run_until_interrupted(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
