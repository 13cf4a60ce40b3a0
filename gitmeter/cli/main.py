"""The `git-meter` executable, and the one place where errors become exit codes."""

import atexit
import errno
import gc
import os
import sys

from gitmeter import __version__
from gitmeter.cli.streams import configure_streams, print_message
from gitmeter.core.errors import convert_to_expected_error, is_debug_enabled
from gitmeter.ledger.connection import close_all_connections

EXIT_BUG = 3
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141


def run_cli(args: list[str]) -> int:
    """Run the command line `args`, which excludes the program name, and return the exit code."""
    try:
        exit_code = _dispatch_command(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except Exception as error:
        if _is_broken_pipe(error):
            return EXIT_BROKEN_PIPE
        if expected_error := convert_to_expected_error(error):
            _print_error(str(expected_error))
            return expected_error.exit_code
        if is_debug_enabled():
            raise
        _print_error(
            f"gitmeter has a bug ({type(error).__name__}: {error}). "
            "Set GITMETER_DEBUG=1 for the traceback, and report it."
        )
        return EXIT_BUG
    finally:
        close_all_connections()
    return exit_code


def main() -> None:
    # A run is short and creates almost no reference cycles, so collecting them only costs time.
    gc.disable()
    if sys.argv[1:2] == ["--hook"]:  # a hook whose own Python is gone
        from gitmeter.operations.hook_command import run_launcher

        run_launcher(sys.argv[2:])
    configure_streams()
    # This handler runs after those of the libraries. It skips the interpreter's finalization,
    # which would free each object and retry a flush that has already failed.
    exit_code = EXIT_BUG
    atexit.register(lambda: os._exit(exit_code))
    exit_code = run_cli(sys.argv[1:])


def _dispatch_command(args: list[str]) -> int:
    if args == ["--version"]:
        print(f"gitmeter {__version__}")
        return 0
    if args == ["statusline"]:  # a shell prompt has no time for typer
        from gitmeter.cli.commands.statusline import run_command

        run_command()
        return 0
    from gitmeter.cli.app import run_application

    return run_application(args)


def _is_broken_pipe(error: Exception) -> bool:
    """On Windows, a write to a closed pipe fails with EINVAL."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return not (error.filename or error.winerror)
    return isinstance(error, BrokenPipeError)


def _print_error(message: str) -> None:
    print_message(message, is_error=True)
