"""A Hypothesis strategy for transcripts in which calls span lines, grow, and are copied."""

from typing import NamedTuple

from hypothesis import strategies as st

from tests.support.transcripts import (
    SESSION_1,
    SESSION_2,
    SESSION_3,
    build_assistant_record,
    encode_line,
)

SESSION_IDS = (SESSION_1, SESSION_2, SESSION_3)
TOOL_NAMES = ("Read", "Edit", "Bash")
HOUR_MS = 3_600_000


class CallCopy(NamedTuple):
    session_id: str
    is_sidechain: bool
    has_failed_tool: bool


class GeneratedCall(NamedTuple):
    offset_hours: int
    cache_read_count: int
    branch: str
    model: str
    output_counts: list[int]  # for each line of the response, in ascending order
    copies: list[CallCopy]


CALL_COPIES = st.builds(CallCopy, st.sampled_from(SESSION_IDS), st.booleans(), st.booleans())
GENERATED_CALLS = st.builds(
    GeneratedCall,
    offset_hours=st.integers(0, 72),
    cache_read_count=st.sampled_from(range(0, 300_000, 9_999)),  # spans a long-context tier
    branch=st.sampled_from(["main", "a", "b"]),
    model=st.sampled_from(["claude-sonnet-4-5", "claude-opus-4-8", "unknown"]),
    output_counts=st.lists(st.sampled_from([1, 50, 700]), min_size=1, max_size=3).map(sorted),
    copies=st.lists(CALL_COPIES, min_size=1, max_size=2, unique_by=lambda copy: copy.session_id),
)
HISTORIES = st.lists(GENERATED_CALLS, min_size=50, max_size=60)


def encode_history(calls, cwd, start_ms):
    """Return the transcript of each session in `calls`, as bytes."""
    lines_by_session = {session_id: [] for session_id in SESSION_IDS}
    for number, call in enumerate(calls, 1):
        for copy in call.copies:
            records = _build_records(call, copy, number, cwd, start_ms)
            lines_by_session[copy.session_id] += map(encode_line, records)
    return {session_id: "".join(lines).encode() for session_id, lines in lines_by_session.items()}


def _build_records(call, copy, number, cwd, start_ms):
    for index, output_count in enumerate(call.output_counts):
        yield build_assistant_record(
            cwd,
            start_ms + call.offset_hours * HOUR_MS + index,
            output_count,
            session=copy.session_id,
            branch=call.branch,
            model=call.model,
            message_number=number,
            usage={"cache_read_input_tokens": call.cache_read_count},
            tools=TOOL_NAMES[: index + 1],
            isSidechain=copy.is_sidechain,
        )
    if copy.has_failed_tool:
        result = {"type": "tool_result", "tool_use_id": f"toolu_{number}_0", "is_error": True}
        yield {"type": "user", "message": {"content": [result]}}
