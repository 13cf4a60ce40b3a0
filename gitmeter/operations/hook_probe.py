"""Whether the installation that an owner's hooks start can still run."""

import functools
import json
import os

from gitmeter.ledger.connection import FORMAT_VERSION
from gitmeter.operations.hook_command import PYTHON_FLAGS, get_launcher_arguments
from gitmeter.operations.hook_owners import HookOwner, is_installed

PROBE_TIMEOUT_SECONDS = 5.0


def is_current_installation(owner: HookOwner) -> bool:
    """Return True if `owner` names this installation, by any name of its interpreter."""
    interpreter, _, launcher = get_launcher_arguments()
    # Virtual environments link to one interpreter, so the directory must match too.
    return (
        is_installed(owner)
        and os.path.samefile(owner.launcher, launcher)
        and os.path.samefile(owner.interpreter, interpreter)
        and os.path.samefile(os.path.dirname(owner.interpreter), os.path.dirname(interpreter))
    )


def is_working_installation(owner: HookOwner) -> bool:
    """Return True if `owner` names any installation that can use this one's ledger."""
    return is_current_installation(owner) or (
        is_installed(owner) and _probe_installation(owner.interpreter, owner.launcher)
    )


@functools.cache  # clones usually share one installation
def _probe_installation(interpreter: str, launcher: str) -> bool:
    """Return True if `launcher --probe` prints a ledger format at least as new as this one."""
    import subprocess

    # Version 0.2.0 ignores --probe and reads a payload. It does nothing for this one.
    payload = json.dumps({"cwd": os.devnull}).encode()
    try:
        result = subprocess.run(
            [interpreter, PYTHON_FLAGS, launcher, "--probe"],
            input=payload,
            capture_output=True,
            timeout=PROBE_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return True  # A loaded machine is no reason to replace another installation's hook.
    except OSError:
        return False
    format_version = result.stdout.strip()
    return format_version.isdigit() and int(format_version) >= FORMAT_VERSION
