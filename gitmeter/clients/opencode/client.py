"""The OpenCode client. Most commands only list sources, so its methods import the readers."""

import os
from contextlib import suppress

from msgspec.structs import replace

from gitmeter.clients.opencode import layout
from gitmeter.clients.protocol import Client, SourceError
from gitmeter.model.sessions import SessionDetail, ToolCategory
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

_CATEGORIES_BY_TOOL = {
    **dict.fromkeys(("edit", "write", "multiedit", "patch", "apply_patch"), ToolCategory.EDIT),
    **dict.fromkeys(("read", "grep", "glob", "list"), ToolCategory.SEARCH),
}


class OpenCodeClient:
    name = layout.CLIENT_NAME
    display_name = "OpenCode"
    billing_note: str | None = None
    itemizes_compactions = True
    parser_version = 1
    retention_days: int | None = None
    source_suffixes: tuple[str, ...] = (layout.DATABASE_SUFFIX,)

    def list_directories(self) -> list[str]:
        return layout.list_data_paths()

    def read_retention_days(self, directory: str) -> int | None:
        return self.retention_days

    def list_sources(self, directory: str) -> list[Source]:
        paths = [directory]
        if os.path.isdir(directory):
            names = filter(layout.has_database_name, os.listdir(directory))
            paths = [os.path.join(directory, name) for name in sorted(names)]
        return [source for path in paths if (source := layout.build_source(path))]

    def list_active_sources(self, path: str) -> list[Source] | None:
        """Return None, since every session is in the same source."""
        return None

    def identify_source(self, path: str) -> Source | None:
        """A file with the client's name is a source even if its schema is unknown."""
        from gitmeter.clients.opencode.database import has_known_schema

        is_source = layout.has_database_name(path) or has_known_schema(path)
        return layout.build_source(path) if is_source else None

    def read_source(
        self, source: Source, checkpoint: Checkpoint | None, max_bytes: int
    ) -> SourceBatch:
        from gitmeter.clients.opencode.batches import read_database_source

        return read_database_source(source, checkpoint, max_bytes)

    def find_sessions(self, sources: list[Source], prefix: str) -> dict[str, list[Source]]:
        sources_by_session: dict[str, list[Source]] = {}
        for source in sources:
            if source.client != self.name:
                continue
            from gitmeter.clients.opencode.sessions import find_session_ids

            with suppress(SourceError, OSError):  # an ingest reports it
                for session_id in find_session_ids(source.path, prefix):
                    own_source = replace(source, session_id=session_id)
                    sources_by_session.setdefault(session_id, []).append(own_source)
        return sources_by_session

    def list_session_sources(self, source: Source) -> list[Source]:
        return [source]

    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]:
        from gitmeter.clients.opencode.details import read_database_details

        return [detail for source in sources for detail in read_database_details(source)]

    def classify_tool(self, tool_name: str) -> ToolCategory:
        return _CATEGORIES_BY_TOOL.get(tool_name, ToolCategory.OTHER)

    def get_current_session_id(self) -> str | None:
        """OpenCode gives a shell command no session id."""
        return None


CLIENT: Client = OpenCodeClient()
