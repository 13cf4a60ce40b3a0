"""Selection of the rollout lines that are worth decoding, by their first bytes."""

import re
import sys
from typing import Any

from stringzilla import Str

from gitmeter.clients.codex.state import RolloutState

RECORD_PREFIX = b'{"timestamp"'
MAX_TYPE_OFFSET = 100
WINDOW_BYTES = 62  # from a line's "type" on, which is enough to determine its kind
MAX_CACHED_WINDOWS = 1000

# The name of the last group that matches is the line's kind.
_LINE_START_PATTERN = re.compile(
    rb'\{"timestamp":"[^"]*+",(?:"ordinal":\d++,)?(?P<type_start>)"type":"'
    rb"(?:(?P<usage_record>token_usage_record)|(?P<turn_context>turn_context)"
    rb"|(?P<metadata>session_meta)"
    rb'|response_item","payload":\{"type":"'
    rb'(?:(?P<text>reasoning"|message"|\w+_call_o)|(?P<script>custom_tool_call")|(?P<tool_call>\w+_call"))'
    rb'|event_msg","payload":\{"type":"'
    rb'(?:(?P<token_count>token_count)|(?P<item>item_completed)|(?P<task_started>task_started))")'
)
_kinds_by_window: dict[object, str] = {}  # a lookup is faster than a match


def select_rollout_lines(state: RolloutState, block: Any) -> list[list[Any]]:
    """Return one list of the lines in `block` that can affect `state`.

    Once a turn has a usage record, its text and cumulative usage add nothing.
    """
    if state.replay.is_undecided:  # the time of every line matters
        return [[block]]
    lines = block.split(b"\n")
    type_offset = block.find(b'"type"', 0, MAX_TYPE_OFFSET)
    if type_offset < 0 or block.count(RECORD_PREFIX) != len(lines):
        return [[block]]  # it is malformed, or not formatted as the client writes it
    window = slice(type_offset, type_offset + WINDOW_BYTES)
    has_usage_records = state.has_usage_records
    has_script = state.has_run_script
    selected_lines: list[Any] = []
    last_token_count = None  # the next turn's cumulative usage is compared with this line's
    for line in lines:
        kind = _kinds_by_window.get(line[window]) or _classify_line(line, window)
        if has_usage_records and kind == "text":
            continue
        if kind == "usage_record":
            has_usage_records = True
        elif has_usage_records and kind == "token_count":
            if b"total_token_usage" in line:
                last_token_count = line
            continue
        elif has_usage_records and kind == "item":
            if line.rfind(b'"exit_code":0') > 0 and not (has_script and b'"id":"exec-' in line):
                continue
        elif kind in ("script", "other"):
            has_script = True
        elif kind in ("task_started", "turn_context"):
            if last_token_count is not None:
                selected_lines.append(last_token_count)
            has_usage_records, last_token_count = False, None
        elif kind is None:  # since the counts were equal, another line holds two records
            return [[block]]
        elif kind == "metadata" and (selected_lines or state.thread_id or b"forked_from" in line):
            return [[block]]  # a replay may begin here
        selected_lines.append(line)
    if last_token_count is not None:
        selected_lines.append(last_token_count)
    return [selected_lines]


def _classify_line(line: Any, window: slice) -> str | None:
    """Return the kind of `line`, or None if it does not start like a record.

    Cache the kind if the bytes in `window` determine it.
    """
    match = _LINE_START_PATTERN.match(line)
    if match is None:
        return "other" if line.startswith(RECORD_PREFIX) else None
    kind = sys.intern(match.lastgroup or "")
    if window.start <= match.start("type_start") and match.end() <= window.stop:
        if len(_kinds_by_window) >= MAX_CACHED_WINDOWS:
            _kinds_by_window.clear()
        _kinds_by_window[Str(bytes(line[window]))] = kind
    return kind
