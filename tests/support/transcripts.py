"""Builders for the records of Claude Code transcripts."""

import itertools
import json
from datetime import UTC, datetime

SESSION_1 = "11111111-0000-4000-8000-000000000000"
SESSION_2 = "22222222-0000-4000-8000-000000000000"
SESSION_3 = "33333333-0000-4000-8000-000000000000"

_message_numbers = itertools.count(1_000_000)  # above any `message_number` that a test passes


def allocate_message_number():
    return next(_message_numbers)


def format_timestamp(time_ms):
    seconds, milliseconds = divmod(time_ms, 1000)
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{milliseconds:03}Z"


def parse_timestamp(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def encode_line(record):
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n"


def append_to_file(path, content):
    """Append `content`, str or bytes, creating `path` and its parents if necessary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def append_in_random_chunks(sandbox, directory, contents, rng):
    """Append `contents`, by relative path, in chunks that end at any byte, ingesting in between."""
    remaining = dict(contents)
    for _ in range(9):
        for path in rng.sample(sorted(remaining), k=(len(remaining) + 1) // 2):
            chunk_length = rng.randrange(len(remaining[path]) // 2 + 1)
            append_to_file(directory / path, remaining[path][:chunk_length])
            remaining[path] = remaining[path][chunk_length:]
        sandbox.run_cli("ingest")
    for path, content in remaining.items():
        append_to_file(directory / path, content)


def build_assistant_record(
    cwd,
    time_ms,
    output=1,
    *,
    session=SESSION_1,
    branch="main",
    model="claude-opus-4-8",
    message_number=None,
    usage=None,
    tools=(),
    **fields,
):
    """Build an assistant record. Records with the same `message_number` are the same call.

    `usage` overrides token counts, `tools` lists tool names, and `fields` override top-level keys.
    """
    number = message_number or allocate_message_number()
    default_usage = {
        "input_tokens": 10,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": output,
    }
    content = [
        {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": {}}
        for index, name in enumerate(tools)
    ]
    return {
        "parentUuid": None,
        "isSidechain": False,
        "message": {
            "model": model,
            "id": f"msg_{number:024}",
            "role": "assistant",
            "content": content,
            "usage": default_usage | (usage or {}),
        },
        "requestId": f"req_{number}",
        "type": "assistant",
        "timestamp": format_timestamp(time_ms),
        "cwd": str(cwd),
        "sessionId": session,
        "gitBranch": branch,
    } | fields
