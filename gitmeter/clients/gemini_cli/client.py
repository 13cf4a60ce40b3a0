"""The Gemini CLI client."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gitmeter.clients.gemini_cli import layout
from gitmeter.clients.jsonl.client import JsonlClient
from gitmeter.clients.jsonl.files import walk_files
from gitmeter.clients.protocol import Client
from gitmeter.core.filesystem import get_file_size
from gitmeter.model.sessions import SessionDetail
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

if TYPE_CHECKING:
    from gitmeter.clients.jsonl.parser import JsonlFormat


class GeminiCliClient(JsonlClient):
    name = layout.CLIENT_NAME
    display_name = "Gemini CLI"
    itemizes_compactions = False
    parser_version = 1
    retention_days: int | None = 30
    source_suffixes: tuple[str, ...] = layout.SESSION_SUFFIXES
    session_variables = ()
    edit_tools = frozenset({"replace", "write_file"})
    search_tools = frozenset(
        {"read_file", "read_many_files", "list_directory"}
        | {"glob", "grep_search", "search_file_content"}
    )

    def list_directories(self) -> list[str]:
        return layout.list_home_directories()

    def is_own_record(self, record: dict[str, Any]) -> bool:
        is_call = record.get("type") == "gemini" and "tokens" in record
        return is_call or ("sessionId" in record and "projectHash" in record)

    def load_format(self, path: str) -> JsonlFormat[Any, Any]:
        from gitmeter.clients.gemini_cli.chat import CHAT_FORMAT

        return CHAT_FORMAT

    def build_source(self, path: str, stat: os.stat_result) -> Source:
        source = super().build_source(path, stat)
        source.is_secondary = layout.get_parent_session_id(path) is not None
        return source

    def list_sources(self, directory: str) -> Iterator[Source]:
        projects_directory = os.path.join(directory, "tmp")
        if os.path.isdir(projects_directory):
            for name in os.listdir(projects_directory):
                chats_directory = os.path.join(
                    projects_directory, name, layout.CHATS_DIRECTORY_NAME
                )
                files = walk_files(chats_directory, suffixes=("",))
                files = (file for file in files if layout.has_session_name(file[0]))
                yield from self._build_project_sources(chats_directory, files)

    def list_active_sources(self, path: str) -> list[Source] | None:
        chats_directory, short_id = os.path.dirname(path), layout.get_short_session_id(path)
        files: list[tuple[str, os.stat_result]] = []
        for entry in list(os.scandir(chats_directory)):
            if entry.name.startswith(short_id):
                files += walk_files(entry.path, self.source_suffixes)
            elif entry.name.endswith(tuple(short_id + suffix for suffix in self.source_suffixes)):
                files.append((entry.path, entry.stat()))
        return self._build_project_sources(chats_directory, files)

    def _build_project_sources(
        self, chats_directory: str, files: Iterable[tuple[str, os.stat_result]]
    ) -> list[Source]:
        """A source's directory and agent type are in other files, which may be written later."""
        project_directory = os.path.dirname(chats_directory)
        sources = [self.build_source(path, stat) for path, stat in files]
        root_version = get_file_size(os.path.join(project_directory, layout.PROJECT_ROOT_FILENAME))
        root_version = root_version or get_file_size(layout.get_registry_path(project_directory))
        sizes_by_short_id: Counter[str] = Counter()
        for source in sources:
            sizes_by_short_id[layout.get_short_session_id(source.path)] += source.size
        for source in sources:
            source.companion_version = root_version
            if source.is_secondary and (parent_id := layout.get_parent_session_id(source.path)):
                source.companion_version += sizes_by_short_id[parent_id[: layout.SHORT_ID_LENGTH]]
        return sources

    def identify_source(self, path: str) -> Source | None:
        if not path.endswith(layout.DOCUMENT_SUFFIX):
            return super().identify_source(path)
        # Other JSON files are not opened, since the client's home holds credentials.
        is_named_as_session = os.path.basename(path).startswith(layout.SESSION_PREFIX)
        if not (is_named_as_session or layout.get_parent_session_id(path)):
            return None
        from gitmeter.clients.gemini_cli.documents import read_session_id

        return self.build_source(path, os.stat(path)) if read_session_id(path) else None

    def read_source(
        self, source: Source, checkpoint: Checkpoint | None, max_bytes: int
    ) -> SourceBatch:
        from gitmeter.clients.forks import exclude_copies
        from gitmeter.clients.gemini_cli.chat import read_document_source

        if source.path.endswith(layout.DOCUMENT_SUFFIX):
            return exclude_copies(source, read_document_source(source))
        return exclude_copies(source, super().read_source(source, checkpoint, max_bytes))

    def find_sessions(self, sources: list[Source], prefix: str) -> dict[str, list[Source]]:
        sources_by_session: dict[str, list[Source]] = {}
        short_prefix = prefix[: layout.SHORT_ID_LENGTH]
        for source in sources:
            if source.client != self.name or source.is_secondary:
                continue
            if layout.get_short_session_id(source.path).startswith(short_prefix):
                from gitmeter.clients.gemini_cli.documents import find_session_id

                session_id = find_session_id(source.path)
                if session_id and session_id.startswith(prefix):
                    own_source = replace(source, session_id=session_id)
                    sources_by_session.setdefault(session_id, []).append(own_source)
        return sources_by_session

    def list_session_sources(self, source: Source) -> list[Source]:
        from gitmeter.clients.gemini_cli.documents import read_session_id

        chats_directory = os.path.dirname(source.path) or os.curdir
        session_id = None if source.is_secondary else read_session_id(source.path)
        if session_id is None or session_id not in os.listdir(chats_directory):
            return [source]
        files = sorted(walk_files(os.path.join(chats_directory, session_id), self.source_suffixes))
        return [source, *(self.build_source(path, stat) for path, stat in files)]

    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]:
        from gitmeter.clients.gemini_cli.details import read_chat_details

        return read_chat_details([source.path for source in sources])


CLIENT: Client = GeminiCliClient()
