"""The Codex client."""

import os
from typing import TYPE_CHECKING, Any

from gitmeter.clients.codex.layout import CLIENT_NAME, walk_newer_rollouts, walk_rollouts
from gitmeter.clients.jsonl.client import XCODE_DIRECTORY, JsonlClient
from gitmeter.clients.jsonl.files import JSONL_SUFFIXES
from gitmeter.clients.protocol import Client
from gitmeter.model.sessions import SessionDetail
from gitmeter.model.sources import Source

if TYPE_CHECKING:
    from gitmeter.clients.jsonl.parser import JsonlFormat

_RECORD_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "token_usage_record")


class CodexClient(JsonlClient):
    name = CLIENT_NAME
    display_name = "Codex"
    parser_version = 2
    retention_days: int | None = None
    source_suffixes: tuple[str, ...] = JSONL_SUFFIXES
    default_directory = "~/.codex"
    optional_directories = (f"{XCODE_DIRECTORY}/codex",)
    directory_variable = "CODEX_HOME"
    session_variables = ("CODEX_SESSION_ID", "CODEX_THREAD_ID")
    edit_tools = frozenset({"apply_patch"})
    search_tools = frozenset({"read_file", "grep_files", "list_dir", "view_image"})

    def is_own_record(self, record: dict[str, Any]) -> bool:
        return record.get("type") in _RECORD_TYPES and "payload" in record

    def load_format(self, path: str) -> JsonlFormat[Any, Any]:
        from gitmeter.clients.codex.rollout import ROLLOUT_FORMAT

        return ROLLOUT_FORMAT

    def list_sources(self, directory: str) -> list[Source]:
        return [self.build_source(path, stat) for path, stat in walk_rollouts(directory)]

    def list_active_sources(self, path: str) -> list[Source] | None:
        if not os.path.isfile(path):
            return None
        stats_by_path = {path: os.stat(path)} | dict(walk_newer_rollouts(path))
        return [self.build_source(path, stat) for path, stat in stats_by_path.items()]

    def list_session_sources(self, source: Source) -> list[Source]:
        from gitmeter.clients.codex.threads import list_related_rollouts

        paths = list_related_rollouts(source.path)
        return [source, *(self.build_source(path, os.stat(path)) for path in paths)]

    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]:
        from gitmeter.clients.codex.details import read_rollout_details

        return read_rollout_details([source.path for source in sources])


CLIENT: Client = CodexClient()
