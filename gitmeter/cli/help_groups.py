"""The sections of `git meter -h`."""

from collections.abc import Iterable
from enum import StrEnum


class HelpGroup(StrEnum):
    """The values are the section headings, in display order."""

    MEASURING = "Measuring"
    REPORTING = "Reporting"
    CORRECTING = "Correcting"
    BILLING = "Billing"
    SHARING = "Sharing"
    MAINTENANCE = "Maintenance"


# Within a section, commands are listed in the order in which a user needs them.
_COMMAND_ORDER = (
    *("on", "task", "status", "budget", "statusline", "off"),
    *("scan", "report", "explain", "log", "show", "tools", "trailer"),
    *("reassign", "undo"),
    *("sync", "share", "export", "verify", "key"),
    *("doctor", "ingest", "forget"),
)


def sort_command_names(names: Iterable[str]) -> list[str]:
    """Return `names` in display order. Any others follow the listed ones, alphabetically."""
    indexes = {name: index for index, name in enumerate(_COMMAND_ORDER)}
    return sorted(names, key=lambda name: (indexes.get(name, len(indexes)), name))
