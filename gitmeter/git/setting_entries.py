"""Every value of a git config key, with the file that sets it."""

from itertools import batched
from typing import NamedTuple

from gitmeter.git.process import run_git


class SettingEntry(NamedTuple):
    origin: str  # the config file, or the command line
    key: str
    value: str


def list_setting_entries(pattern: str) -> list[SettingEntry]:
    """Return every value of the keys that match `pattern` here, the most specific last."""
    options = ("-z", "--show-origin", "--get-regexp")
    result = run_git("config", *options, pattern, inherit_environment=True)
    fields = result.stdout.decode(errors="replace").split("\0")[:-1]
    entries = []
    for origin, entry in batched(fields, 2, strict=True):
        key, _, value = entry.partition("\n")
        entries.append(SettingEntry(origin, key, value))
    return entries
