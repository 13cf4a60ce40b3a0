"""The filter options, and their resolution to the parts of a query."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.attribution.session_ids import resolve_session_id
from gitmeter.clients.registry import CLIENT_NAMES
from gitmeter.core.errors import GitmeterError, UsageError
from gitmeter.git.bisection import get_suspended_branch
from gitmeter.git.repository import Repository, get_current_branch
from gitmeter.ledger.connection import Ledger
from gitmeter.model.agents import AgentKind
from gitmeter.reports.query import AxisFilter, CommitFilter

FILTER_AXES = ("task", "ticket", "person", "session", "model", "branch", "agent", "client")
_CHOICES_BY_AXIS = {"agent": tuple(AgentKind), "client": CLIENT_NAMES}


class FilterOptions(NamedTuple):
    """The filter options as the user typed them. A call must have one of each filter's values."""

    task: Sequence[str] = ()
    ticket: Sequence[str] = ()
    person: Sequence[str] = ()
    session: Sequence[str] = ()
    model: Sequence[str] = ()
    branch: Sequence[str] = ()
    agent: Sequence[str] = ()
    client: Sequence[str] = ()
    commits: Sequence[str] = ()  # revision ranges
    unattributed: bool = False
    since: str | None = None
    until: str | None = None
    period: str | None = None
    all_repositories: bool = False

    @property
    def has_filter(self) -> bool:
        """Whether any option narrows the calls. --all does not."""
        return any(self._replace(all_repositories=False))


def resolve_axis_filters(
    filters: FilterOptions, repository: Repository | None
) -> tuple[AxisFilter, ...]:
    """Validate the values of `filters`, and resolve HEAD. Sessions remain prefixes."""
    axis_filters = []
    for axis in FILTER_AXES:
        values = [_validate_value(axis, value) for value in getattr(filters, axis)]
        if axis == "branch":
            values = [_resolve_head(repository) if name == "HEAD" else name for name in values]
        if values:
            axis_filters.append(AxisFilter(axis, tuple(dict.fromkeys(values))))
    return tuple(axis_filters)


def _validate_value(axis: str, text: str) -> str:
    value = text.strip()
    choices = _CHOICES_BY_AXIS.get(axis)
    if choices and value not in choices:
        raise UsageError(f'Invalid --{axis} "{text}": expected one of {", ".join(choices)}.')
    if not value:
        raise UsageError(f"Invalid --{axis}: the value is empty. Give one, or drop the option.")
    return value


def _resolve_head(repository: Repository | None) -> str:
    if repository is None:
        raise GitmeterError(
            "--branch HEAD needs a git repository. Run the command in a clone, or name the branch."
        )
    if branch := get_current_branch(repository) or get_suspended_branch(repository.git_directory):
        return branch
    raise GitmeterError("--branch HEAD names no branch, since HEAD is detached. Name the branch.")


def expand_session_prefixes(
    ledger: Ledger, axis_filters: tuple[AxisFilter, ...]
) -> tuple[AxisFilter, ...]:
    def expand_filter(axis_filter: AxisFilter) -> AxisFilter:
        prefixes = filter(None, axis_filter.values)
        session_ids = [resolve_session_id(ledger, prefix) for prefix in prefixes]
        return AxisFilter("session", tuple(dict.fromkeys(session_ids)))

    return tuple(expand_filter(f) if f.axis == "session" else f for f in axis_filters)


def resolve_commit_filter(
    filters: FilterOptions, repository: Repository | None
) -> CommitFilter | None:
    if not filters.commits:
        return None
    if repository is None:
        raise GitmeterError("--commits needs a git repository. Run the command inside a clone.")
    from gitmeter.git.revisions import list_range_commits

    hashes = [h for text in filters.commits for h in list_range_commits(repository, text)]
    return CommitFilter(tuple(filters.commits), frozenset(hashes))
