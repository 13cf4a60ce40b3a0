"""The harness's call names detect the counting errors that other tests rely on them for."""

import pytest

from tests.support.named_calls import CallRegistry


@pytest.fixture
def registry():
    registry = CallRegistry()
    for name in ("a", "b", "c"):
        registry.register_call(name)
    return registry


def build_row(registry, *names):
    output_count = sum(registry.register_call(name).output_count for name in names)
    return {"task": None, "calls": len(names), "output": output_count}


def test_call_counted_twice_in_one_row_is_detected(registry):
    with pytest.raises(AssertionError, match="counted twice"):
        registry.decode_names(build_row(registry, "a", "a"))


def test_call_counted_in_two_rows_is_detected(registry):
    rows = [build_row(registry, "a", "b"), build_row(registry, "b")]
    with pytest.raises(AssertionError, match="two rows"):
        registry.group_names(rows, "task")


def test_unnamed_call_is_detected(registry):
    with pytest.raises(AssertionError, match="unnamed"):
        registry.decode_names({"calls": 1, "output": 1})
