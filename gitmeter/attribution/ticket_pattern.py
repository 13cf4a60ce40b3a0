"""`meter.ticketPattern`. The prompt hook imports this, so `re` is imported only for a pattern."""

from collections.abc import Mapping

from gitmeter.core.errors import GitmeterError
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.declarations import DETACHED_HEAD_PREFIX, Binding, BindingSource

SETTING_KEY = "meter.ticketpattern"


def find_pattern_error(pattern: str) -> str | None:
    """Return why `pattern` is not a usable regular expression, or None if it is."""
    import re
    import warnings

    if re.search(r"\[:[a-z]+:\]", pattern):
        return "POSIX classes are not supported, so write [0-9] for [[:digit:]]"
    with warnings.catch_warnings(action="error"):
        try:
            re.compile(pattern)
        except (re.PatternError, Warning, OverflowError, RecursionError) as error:
            return str(error)
    return None


def validate_ticket_pattern(settings: Mapping[str, str]) -> None:
    """Raise GitmeterError if `settings`, by lower-case key, have an invalid pattern."""
    pattern = settings.get(SETTING_KEY)
    if pattern and (cause := find_pattern_error(pattern)):
        raise GitmeterError(
            f'Invalid meter.ticketPattern "{pattern}": {cause}. Set a Python regular expression, '
            "as in `git config meter.ticketPattern '[A-Z]+-[0-9]+'`."
        )


def match_ticket_pattern(pattern: str | None, clone_id: str, head: str) -> Binding | None:
    """Return the binding that the first non-empty match of `pattern` gives the branch `head`."""
    if not pattern or head.startswith(DETACHED_HEAD_PREFIX):
        return None
    import re

    from gitmeter.core.names import MAX_NAME_LENGTH

    ticket = next((match[0] for match in re.finditer(pattern, head) if match[0]), None)
    if ticket is None:
        return None
    return Binding(
        source=BindingSource.PATTERN,
        name=head,
        clone_id=clone_id,
        start_ms=0,
        end_ms=MAX_TIMESTAMP,
        declaration_id=0,
        declared_on_branch=None,
        created_at_ms=0,
        task=head[:MAX_NAME_LENGTH],
        ticket=ticket[:MAX_NAME_LENGTH],
    )
