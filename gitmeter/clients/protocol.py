"""What gitmeter needs from a client in order to count its calls."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from gitmeter.core.errors import is_debug_enabled
from gitmeter.core.escaping import escape_control_characters
from gitmeter.model.sessions import SessionDetail, ToolCategory
from gitmeter.model.sources import Checkpoint, Source, SourceBatch


class SourceError(Exception):
    """A source cannot be read. The message is the cause as a clause: "invalid zstd data"."""


class UnreadableSource(NamedTuple):
    path: str
    cause: str


def describe_source_error(path: str, error: Exception) -> UnreadableSource:
    """Describe any `error` of a client, so that one bad source does not stop the others.

    In debug mode, an error that is a bug is raised again.
    """
    if isinstance(error, OSError) and error.strerror:
        return UnreadableSource(path, error.strerror)
    if isinstance(error, SourceError | OSError | sqlite3.Error):
        return UnreadableSource(path, escape_control_characters(str(error)))
    if is_debug_enabled():
        raise error
    return UnreadableSource(path, f"the parser failed with {type(error).__name__}")


class Client(Protocol):
    """A coding agent's storage: append-only files, rewritten files or a database.

    Methods that read a source raise SourceError or OSError, and never `sqlite3.Error`.
    """

    name: str  # its value on the `client` axis
    display_name: str
    parser_version: int  # raise it to have every source that still exists read again
    retention_days: int | None  # after which the client deletes a source by default
    source_suffixes: tuple[str, ...]  # of the files in a scanned directory that may be its sources
    billing_note: str | None  # for reports that hold its calls, if it is not billed by the token
    itemizes_compactions: bool  # if not, `explain` infers one where a prompt shrinks by half

    def list_directories(self) -> list[str]:
        """Return the absolute paths where the client writes, by default and in this environment.

        A path may be that of a single source, if the client is configured with one.
        """

    def read_retention_days(self, directory: str) -> int | None:
        """Return `retention_days`, or the value that the user has configured for `directory`."""

    def list_sources(self, directory: str) -> Iterable[Source]:
        """Return the sources in one of `list_directories`, without opening them."""

    def list_active_sources(self, path: str) -> list[Source] | None:
        """Return the sources that the running session of the main source `path` writes.

        They equal those of `list_sources`, but other sessions are not listed. Return None if that
        is not possible.
        """

    def identify_source(self, path: str) -> Source | None:
        """Return the source at `path`, or None if the content is not in this client's format."""

    def read_source(
        self, source: Source, checkpoint: Checkpoint | None, max_bytes: int
    ) -> SourceBatch:
        """Read about `max_bytes` from `checkpoint` on, and nothing written after the listing.

        If `checkpoint` no longer applies, read from the start. Returning a call again is harmless,
        since duplicates are merged by key.
        """

    def find_sessions(self, sources: list[Source], prefix: str) -> dict[str, list[Source]]:
        """Return the main sources in `sources` of each session whose id starts with `prefix`.

        Set `Source.session_id` on a source that holds the calls of other sessions too.
        """

    def list_session_sources(self, source: Source) -> list[Source]:
        """Return `source`, then the other sources of its session, such as those of sub-agents."""

    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]:
        """Return the sessions in `sources`, where a main source precedes its secondary ones."""

    def classify_tool(self, tool_name: str) -> ToolCategory: ...

    def get_current_session_id(self) -> str | None:
        """Return the id of the session whose shell runs this process, from the environment."""
