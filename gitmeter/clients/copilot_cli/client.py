"""The GitHub Copilot CLI client."""

import os
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from gitmeter.clients.copilot_cli.layout import CLIENT_NAME, get_session_name, walk_event_files
from gitmeter.clients.jsonl.client import JsonlClient
from gitmeter.clients.protocol import Client
from gitmeter.model.sessions import SessionDetail
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

if TYPE_CHECKING:
    from gitmeter.clients.jsonl.parser import JsonlFormat

_EVENT_TYPE_PREFIXES = ("session.", "user.", "assistant.", "tool.")


class CopilotCliClient(JsonlClient):
    name = CLIENT_NAME
    display_name = "Copilot CLI"
    billing_note: str | None = (
        "GitHub bills Copilot in its own units. "
        "The cost shown for Copilot CLI is the API list price of those tokens."
    )
    parser_version = 1
    retention_days: int | None = None
    source_suffixes: tuple[str, ...] = (".jsonl",)
    default_directory = "~/.copilot"
    directory_variable = "COPILOT_HOME"
    session_variables = ("COPILOT_AGENT_SESSION_ID",)
    edit_tools = frozenset({"edit", "create", "apply_patch"})
    search_tools = frozenset({"view", "grep", "rg", "glob"})

    def is_own_record(self, record: dict[str, Any]) -> bool:
        has_event_type = str(record.get("type")).startswith(_EVENT_TYPE_PREFIXES)
        return has_event_type and "data" in record and "id" in record

    def load_format(self, path: str) -> JsonlFormat[Any, Any]:
        from gitmeter.clients.copilot_cli.events import EVENT_FORMAT

        return EVENT_FORMAT

    def list_sources(self, directory: str) -> list[Source]:
        return [self.build_source(path, stat) for path, stat in walk_event_files(directory)]

    def list_active_sources(self, path: str) -> list[Source] | None:
        return [self.build_source(path, os.stat(path))]

    def read_source(
        self, source: Source, checkpoint: Checkpoint | None, max_bytes: int
    ) -> SourceBatch:
        from gitmeter.clients.forks import exclude_copies

        return exclude_copies(source, super().read_source(source, checkpoint, max_bytes))

    def find_sessions(self, sources: list[Source], prefix: str) -> dict[str, list[Source]]:
        sources_by_session: dict[str, list[Source]] = {}
        for source in sources:
            session_id = get_session_name(source.path)
            if source.client == self.name and session_id.startswith(prefix):
                own_source = replace(source, session_id=session_id)
                sources_by_session.setdefault(session_id, []).append(own_source)
        return sources_by_session

    def list_session_sources(self, source: Source) -> list[Source]:
        return [source]

    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]:
        from gitmeter.clients.copilot_cli.details import read_event_details

        return read_event_details([source.path for source in sources])

    def get_current_session_id(self) -> str | None:
        if (shell_session_id := super().get_current_session_id()) is None:
            return None
        from gitmeter.clients.copilot_cli.shell import resolve_shell_session_id

        directories = filter(os.path.isdir, self.list_directories())
        return resolve_shell_session_id(shell_session_id, list(directories))


CLIENT: Client = CopilotCliClient()
