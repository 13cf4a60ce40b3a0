"""How gitmeter recognizes what it installed. Every hook and the status line import this."""

HOOK_MARKER = "# gitmeter hook"  # ends each of gitmeter's commands, whatever its paths
SLOT_OPTION = "--slot"  # in the commands of every owner of a clone's hooks but the first
REPAIR_OPTION = "--repair"  # added when `git-meter` on PATH stands in for the launcher
OWNERS_FILENAME = "gitmeter-hooks.json"  # in the common directory
STATUS_LINE_KEY = "statusLine"
SAVED_STATUS_LINE_KEY = "gitmeterSavedStatusLine"  # the status line that gitmeter's replaced


def is_gitmeter_entry(entry: object) -> bool:
    """Return True if `entry`, a hook or a status line, was written by any gitmeter."""
    command = entry.get("command") if isinstance(entry, dict) else None
    return isinstance(command, str) and command.endswith(HOOK_MARKER)
