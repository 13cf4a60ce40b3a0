"""The launcher that clients run. The status line imports this, so it imports almost nothing."""

import os
import sys

LAUNCHER_PATH = "gitmeter/hooks/launch.py"
# -S skips site-packages, for speed. -E and -P ignore the project's PYTHONPATH and the script's
# directory.
PYTHON_FLAGS = "-EPS"


def get_launcher_arguments() -> list[str]:
    """Return the interpreter, flags and script that start this installation's hook."""
    package_directory = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    launcher = os.path.join(os.path.dirname(package_directory), LAUNCHER_PATH)
    return [sys.executable, PYTHON_FLAGS, launcher]


def run_launcher(arguments: list[str]) -> None:
    """Run the launcher in this process, for a hook whose own Python is gone, and exit."""
    import runpy

    from gitmeter.clients.hook_markers import REPAIR_OPTION

    *_, launcher = get_launcher_arguments()
    sys.argv = [launcher, REPAIR_OPTION, *arguments]
    runpy.run_path(launcher, run_name="__main__")
