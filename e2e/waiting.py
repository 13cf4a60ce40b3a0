"""Polling, with a timeout that only a hang should reach."""

import time
from collections.abc import Callable

import pytest

TIMEOUT_SECONDS = 60
POLL_INTERVAL_SECONDS = 0.1


def wait_until[T](get_value: Callable[[], T], describe_expectation: Callable[[], str]) -> T:
    """Return the first truthy result of `get_value`, or fail the test on timeout."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := get_value()):
        if time.monotonic() > deadline:
            pytest.fail(f"Timed out after {TIMEOUT_SECONDS} s waiting for {describe_expectation()}")
        time.sleep(POLL_INTERVAL_SECONDS)
    return value
