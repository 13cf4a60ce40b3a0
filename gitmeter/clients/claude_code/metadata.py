"""Small JSON files, such as the metadata beside a sub-agent's transcript."""

from codecs import BOM_UTF8
from typing import Any

from gitmeter.clients.claude_code.layout import get_metadata_path
from gitmeter.clients.jsonl.records import decode_untyped_json

MAX_METADATA_LENGTH = 1024 * 1024


def read_agent_metadata(transcript_path: str) -> Any:
    return read_json_file(get_metadata_path(transcript_path))


def read_json_file(path: str) -> Any:
    """Return the content of `path` as untyped JSON, or None if it is missing or malformed."""
    try:
        with open(path, "rb") as file:
            return decode_untyped_json(file.read(MAX_METADATA_LENGTH).removeprefix(BOM_UTF8))
    except OSError, ValueError:
        return None
