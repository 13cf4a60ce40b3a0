"""The git config settings that apply where a command runs."""

from gitmeter.git.settings import read_settings
from gitmeter.reports.periods import Calendar

_SETTINGS_PATTERN = r"^(meter\.|meter-|color\.(meter|ui)$|pager\.meter$)"


def load_settings() -> dict[str, str]:
    """Return gitmeter's effective settings by lower-case key, with git's own color and pager."""
    return read_settings(_SETTINGS_PATTERN)


def create_calendar(settings: dict[str, str]) -> Calendar:
    return Calendar(settings.get("meter.timezone"))
