"""Splitting a segment at timestamps."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmeter.model.calls import Call
from gitmeter.model.segments import build_segment, decode_calls, split_segment


@settings(max_examples=400)
@given(
    times_ms=st.lists(st.integers(0, 11), min_size=1, max_size=8).map(sorted),
    boundaries=st.lists(st.integers(-1, 13), max_size=4),
)
def test_call_at_a_boundary_starts_the_next_segment(times_ms, boundaries):
    expected_groups = {}
    for time_ms in times_ms:
        passed_boundary_count = sum(boundary <= time_ms for boundary in boundaries)
        expected_groups.setdefault(passed_boundary_count, []).append(time_ms)
    calls = [
        Call(key=0, time_ms=time_ms, input=0, output=0, cache_read=0, cache_write=0)
        for time_ms in times_ms
    ]
    groups = [
        [call.time_ms for call in decode_calls(segment.encoded_calls)]
        for segment in split_segment(build_segment(calls), boundaries)
    ]
    assert groups == list(expected_groups.values())
