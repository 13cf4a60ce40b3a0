"""The base class of clients whose sources are append-only JSONL files."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gitmeter.model.sessions import SessionDetail, ToolCategory
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

if TYPE_CHECKING:
    from gitmeter.clients.jsonl.parser import JsonlFormat

XCODE_DIRECTORY = "~/Library/Developer/Xcode/CodingAssistant"
_UUID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


class JsonlClient(ABC):
    """A partial implementation of the `Client` protocol.

    Most commands only list sources, so a subclass imports its parsers inside its methods.
    """

    name: str
    display_name: str
    parser_version: int
    retention_days: int | None
    source_suffixes: tuple[str, ...]
    billing_note: str | None = None
    itemizes_compactions = True

    default_directory: str
    optional_directories: tuple[str, ...] = ()  # of applications that embed the client
    directory_variable: str  # the environment variable that overrides `default_directory`
    session_variables: tuple[str, ...]  # those that give a shell command its session id
    edit_tools: frozenset[str]
    search_tools: frozenset[str]

    @abstractmethod
    def is_own_record(self, record: dict[str, Any]) -> bool:
        """Return whether `record` shows that its file is one of this client's sources."""

    @abstractmethod
    def load_format(self, path: str) -> JsonlFormat[Any, Any]:
        """Import and return the format of the source at `path`."""

    @abstractmethod
    def list_sources(self, directory: str) -> Iterable[Source]: ...

    @abstractmethod
    def list_session_sources(self, source: Source) -> list[Source]: ...

    @abstractmethod
    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]: ...

    def build_source(self, path: str, stat: os.stat_result) -> Source:
        return Source(self.name, path, stat.st_size, stat.st_mtime_ns, stat.st_ino)

    def list_active_sources(self, path: str) -> list[Source] | None:
        return None

    def list_directories(self) -> list[str]:
        directories = [
            *filter(None, (self.default_directory, os.getenv(self.directory_variable))),
            *filter(os.path.isdir, map(os.path.expanduser, self.optional_directories)),
        ]
        paths = (os.path.abspath(os.path.expanduser(directory)) for directory in directories)
        return list(dict.fromkeys(paths))

    def read_retention_days(self, directory: str) -> int | None:
        return self.retention_days

    def identify_source(self, path: str) -> Source | None:
        from gitmeter.clients.jsonl.reader import read_leading_records

        if any(map(self.is_own_record, read_leading_records(path))):
            return self.build_source(path, os.stat(path))
        return None

    def read_source(
        self, source: Source, checkpoint: Checkpoint | None, max_bytes: int
    ) -> SourceBatch:
        from gitmeter.clients.jsonl.batches import read_jsonl_source

        return read_jsonl_source(self.load_format(source.path), source, checkpoint, max_bytes)

    def find_sessions(self, sources: list[Source], prefix: str) -> dict[str, list[Source]]:
        """Take a source's session id from its file name: the first UUID, or else the stem."""
        sources_by_session: dict[str, list[Source]] = {}
        for source in sources:
            filename = os.path.basename(source.path)
            if source.client != self.name or source.is_secondary or prefix not in filename:
                continue
            match = re.search(_UUID_PATTERN, filename)
            session_id = match[0] if match else filename.partition(".")[0]
            if session_id.startswith(prefix):
                sources_by_session.setdefault(session_id, []).append(source)
        return sources_by_session

    def classify_tool(self, tool_name: str) -> ToolCategory:
        if tool_name in self.edit_tools:
            return ToolCategory.EDIT
        if tool_name in self.search_tools:
            return ToolCategory.SEARCH
        return ToolCategory.OTHER

    def get_current_session_id(self) -> str | None:
        return next(filter(None, map(os.getenv, self.session_variables)), None)
