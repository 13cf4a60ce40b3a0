"""Selection of the transcript lines that are worth decoding, by searching their bytes."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from gitmeter.clients.anthropic_api.usage import MIN_UNIQUE_MESSAGE_ID_LENGTH
from gitmeter.clients.claude_code.state import TranscriptState

MAX_SUBTYPE_OFFSET = 400  # in a line as the client writes it
MAX_SUFFIX_BYTES = 8192
_NO_SUFFIX = b"\n"  # no line ends with it
_UNIQUE_ID_PATTERN = re.compile(
    rb'"message":\{(?:"model":"[^"]*+",)?"id":"[\w-]{%d}' % MIN_UNIQUE_MESSAGE_ID_LENGTH
)


def select_transcript_lines(state: TranscriptState, block: Any) -> Iterator[list[Any]]:
    """Yield lists of the lines in `block` that can affect `state`.

    Most bytes are tool results, which matter only if they failed or the directory changed. They
    are searched twice; the rarer conditions are tested only at a line's ends.
    """
    if state.open_responses:  # any user line may end one
        yield [block]
        return
    selected_lines = []
    directory_field = _encode_directory_field(state)
    suffix = _NO_SUFFIX  # of the last skipped line, from `directory_field` on
    lines = iter(block.split(b"\n"))
    for line in lines:
        if b'"assistant"' in line:
            if (
                directory_field
                and (line.endswith(suffix) or b'"cost-state"' not in line)
                # Without either id, it opens a response.
                and (line.rfind(b'"requestId":"') >= 0 or _UNIQUE_ID_PATTERN.search(line))
            ):
                selected_lines.append(line)
                continue
        elif (
            line.endswith(suffix)
            and line.startswith(b'{"parentUuid"')
            and line.find(b'"subtype"', 0, MAX_SUBTYPE_OFFSET) < 0
        ):
            if b'"is_error":true' in line:
                selected_lines.append(line)
            continue
        elif directory_field and b'"cost-state"' not in line:
            if line.startswith(b'{"type":"api-request'):
                continue
            if (offset := line.rfind(directory_field)) >= 0:
                suffix = bytes(line[offset:]) if len(line) - offset < MAX_SUFFIX_BYTES else suffix
                if b'"is_error":true' in line or b'"api_error"' in line:
                    selected_lines.append(line)
                continue
            if b'"cwd"' not in line:
                selected_lines.append(line)
                continue
        # This line can change which lines matter, so it is parsed before the next is examined.
        yield [*selected_lines, line]
        if state.open_responses:
            selected_lines = list(lines)
            break
        selected_lines = []
        directory_field, suffix = _encode_directory_field(state), _NO_SUFFIX
    if selected_lines:
        yield selected_lines


def _encode_directory_field(state: TranscriptState) -> bytes | None:
    """Return the `cwd` field of a line in the current directory, or None if every line matters."""
    if state.is_tracking:
        return None
    return b'"cwd":' + msgspec.json.encode(state.directory)
