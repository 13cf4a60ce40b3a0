"""The Claude Code client."""

import os
from typing import TYPE_CHECKING, Any

from gitmeter.clients.claude_code.layout import (
    AGENT_FILE_PREFIX,
    CALL_LOG_SUFFIX,
    CLIENT_NAME,
    METADATA_SUFFIX,
    TRANSCRIPT_SUFFIX,
    get_metadata_path,
    is_call_log,
)
from gitmeter.clients.hook_json import get_number_field, read_json_object
from gitmeter.clients.jsonl.client import XCODE_DIRECTORY, JsonlClient
from gitmeter.clients.jsonl.files import walk_files
from gitmeter.clients.protocol import Client, SourceError
from gitmeter.model.sessions import SessionDetail
from gitmeter.model.sources import Source

if TYPE_CHECKING:
    from gitmeter.clients.jsonl.parser import JsonlFormat


def _is_stream_json_record(record: dict[str, Any]) -> bool:
    has_stream_field = "parent_tool_use_id" in record or record.get("type") in ("system", "result")
    return has_stream_field and "session_id" in record


class ClaudeCodeClient(JsonlClient):
    name = CLIENT_NAME
    display_name = "Claude Code"
    parser_version = 2
    retention_days: int | None = 30
    source_suffixes: tuple[str, ...] = (TRANSCRIPT_SUFFIX, CALL_LOG_SUFFIX)
    default_directory = "~/.claude"
    optional_directories = (f"{XCODE_DIRECTORY}/ClaudeAgentConfig",)
    directory_variable = "CLAUDE_CONFIG_DIR"
    session_variables = ("CLAUDE_CODE_SESSION_ID",)
    edit_tools = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})
    search_tools = frozenset({"Read", "Grep", "Glob"})

    def is_own_record(self, record: dict[str, Any]) -> bool:
        """Raise SourceError for stream-json output, which resembles a transcript."""
        if "sessionId" not in record and _is_stream_json_record(record):
            raise SourceError(
                "it is stream-json output of `claude -p`, whose calls lack their final token "
                "counts; the session's transcript in ~/.claude/projects has them"
            )
        is_message = record.get("type") in ("user", "assistant") and "message" in record
        return is_message or ("type" in record and "sessionId" in record) or "leafUuid" in record

    def load_format(self, path: str) -> JsonlFormat[Any, Any]:
        if is_call_log(path):
            from gitmeter.clients.claude_code.compactions import CALL_LOG_FORMAT

            return CALL_LOG_FORMAT
        from gitmeter.clients.claude_code.transcript import TRANSCRIPT_FORMAT

        return TRANSCRIPT_FORMAT

    def build_source(self, path: str, stat: os.stat_result) -> Source:
        filename = path.rpartition(os.sep)[2]
        is_secondary = filename.startswith(AGENT_FILE_PREFIX) or is_call_log(filename)
        return Source(CLIENT_NAME, path, stat.st_size, stat.st_mtime_ns, stat.st_ino, is_secondary)

    def read_retention_days(self, directory: str) -> int | None:
        settings = read_json_object(os.path.join(directory, "settings.json"))
        days = get_number_field(settings, "cleanupPeriodDays")
        return days if isinstance(days, int) and days > 0 else self.retention_days

    def list_sources(self, directory: str) -> list[Source]:
        return self._list_sources_below(os.path.join(directory, "projects"))

    def list_active_sources(self, path: str) -> list[Source] | None:
        if not (path.endswith(TRANSCRIPT_SUFFIX) and os.path.isfile(path)):
            return None  # a session that was resumed in another directory reports a wrong path
        secondary_sources = self._list_sources_below(path.removesuffix(TRANSCRIPT_SUFFIX))
        return [self.build_source(path, os.stat(path)), *secondary_sources]

    def _list_sources_below(self, directory: str) -> list[Source]:
        sources = []
        metadata_sizes = {}
        suffixes = (*self.source_suffixes, METADATA_SUFFIX)
        for path, stat in walk_files(directory, suffixes):
            if path.endswith(METADATA_SUFFIX):
                metadata_sizes[path] = stat.st_size
            else:
                sources.append(self.build_source(path, stat))
        for source in sources:
            if source.is_secondary:  # its agent type is in a file that may be written later
                source.companion_version = metadata_sizes.get(get_metadata_path(source.path), 0)
        return sources

    def list_session_sources(self, source: Source) -> list[Source]:
        """Add the files in the session's directory, and older clients' agent files beside it."""
        from gitmeter.clients.claude_code.details import list_sibling_agent_paths

        if source.is_secondary or not source.path.endswith(TRANSCRIPT_SUFFIX):
            return [source]
        session_directory = source.path.removesuffix(TRANSCRIPT_SUFFIX)
        stats_by_path = dict(walk_files(session_directory, self.source_suffixes))
        stats_by_path |= {path: os.stat(path) for path in list_sibling_agent_paths(source.path)}
        paths = sorted(stats_by_path)
        return [source, *(self.build_source(path, stats_by_path[path]) for path in paths)]

    def read_session_details(self, sources: list[Source]) -> list[SessionDetail]:
        from gitmeter.clients.claude_code.details import read_transcript_details

        paths = [source.path for source in sources if not is_call_log(source.path)]
        return read_transcript_details(paths)


CLIENT: Client = ClaudeCodeClient()
