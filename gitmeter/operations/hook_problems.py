"""What can keep hooks from being installed, run or removed."""

from enum import StrEnum
from typing import NamedTuple

from gitmeter.operations.hook_files import FileConflict


class HookProblemKind(StrEnum):
    HOOKS_NOT_INSTALLED = "hooks-not-installed"
    COMMAND_NOT_INSTALLED = "command-not-installed"
    HOOKS_NOT_REMOVED = "hooks-not-removed"
    HOOKS_OF_OTHER_OWNER = "hooks-of-other-owner"  # left in place by `off` or `forget`
    HOOKS_MISSING = "hooks-missing"
    HOOKS_BROKEN = "hooks-broken"
    HOOKS_DISABLED = "hooks-disabled"


class HookProblem(NamedTuple):
    kind: HookProblemKind
    conflict: FileConflict | None = None
    client: str | None = None
    path: str = ""  # of the settings file or, for HOOKS_OF_OTHER_OWNER, HOST:DATA_DIRECTORY
    assignment: str = ""  # for HOOKS_DISABLED
