"""The shell commands in clients' settings.

Each tries the launcher, then `git-meter` on PATH, and always exits 0: Python's exit code for a
missing script is 2, which would block the prompt.
"""

import re
import shlex

from gitmeter.clients.hook_markers import HOOK_MARKER, SLOT_OPTION
from gitmeter.operations.hook_command import PYTHON_FLAGS
from gitmeter.operations.hook_owners import HookOwner, HookOwners

_FALLBACK_ARGUMENTS = ["git-meter", "--hook"]


def format_hook_command(owner: HookOwner, owners: HookOwners, client_option: str | None) -> str:
    arguments = [SLOT_OPTION, str(owner.slot)] if owner.slot else []
    if client_option:
        arguments += ["--client", client_option]
    return _format_command([owner], arguments, _needs_powershell(owners))


def format_status_line_command(owners: HookOwners) -> str | None:
    """Return one command for all owners that have the status line, since a client runs only one."""
    if users := [owner for owner in owners.list_all() if owner.has_status_line]:
        return _format_command(users, ["--statusline"], _needs_powershell(owners))
    return None


def _needs_powershell(owners: HookOwners) -> bool:
    """Return True if any owner is on Windows, where a client may use PowerShell for every hook."""
    return any(re.match("[A-Za-z]:/|//", owner.interpreter) for owner in owners.list_all())


def _format_command(owners: list[HookOwner], arguments: list[str], needs_powershell: bool) -> str:
    installations = dict.fromkeys((owner.interpreter, owner.launcher) for owner in owners)
    programs = [[interpreter, PYTHON_FLAGS, launcher] for interpreter, launcher in installations]
    alternatives = [[*program, *arguments] for program in [*programs, _FALLBACK_ARGUMENTS]]
    if needs_powershell:
        return f"{format_portable_command(alternatives)} {HOOK_MARKER}"
    return f"{_format_posix_command(alternatives)} {HOOK_MARKER}"


def _format_posix_command(alternatives: list[list[str]]) -> str:
    return "".join(f"{shlex.join(words)} 2>/dev/null || " for words in alternatives) + "true"


def format_portable_command(alternatives: list[list[str]]) -> str:
    """Return a command for both sh and PowerShell that runs `alternatives` until one succeeds.

    To sh, `# <#` is an empty substitution, and the text from #> on is a comment. To PowerShell,
    the text from <# to #> is a comment.
    """
    statements = "".join(
        f"try {{ & {' '.join(map(_quote_for_powershell, words))} 2>$null; "
        "if ($LASTEXITCODE -eq 0) { exit 0 } } catch {}; "
        for words in alternatives
    )
    posix_command = _format_posix_command(alternatives)
    return f"echo `# <#` >/dev/null; {posix_command} #> >$null; {statements}exit 0"


def _quote_for_powershell(word: str) -> str:
    # PowerShell takes typographic single quotes for quotes too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
