"""The data directory, which holds everything that gitmeter stores outside clones."""

import os
import sys

LEDGER_FILENAME = "ledger.sqlite"
BACKUP_FILENAME = "backup.sqlite"
KEY_FILENAME = "key"
HOOK_ERROR_FILENAME = "hook-error"


def get_data_directory() -> str:
    # Importing platformdirs would double the run time of the prompt hook.
    if configured_directory := os.environ.get("GITMETER_HOME"):
        return os.path.abspath(os.path.expanduser(configured_directory))
    if sys.platform == "win32":
        user_data_directory = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        user_data_directory = "~/Library/Application Support"
    else:
        user_data_directory = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return os.path.join(os.path.expanduser(user_data_directory), "gitmeter")


def get_data_path(filename: str) -> str:
    return os.path.join(get_data_directory(), filename)


def get_ledger_path() -> str:
    return get_data_path(LEDGER_FILENAME)
