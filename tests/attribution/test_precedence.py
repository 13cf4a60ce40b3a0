"""Which of several bindings applies to a call."""

from unittest.mock import Mock

import pytest

from gitmeter.attribution.precedence import (
    is_superseded_by_branch,
    select_binding,
)
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.attributions import UNATTRIBUTED, build_attribution
from gitmeter.model.declarations import Binding, BindingSource
from gitmeter.reports import timelines
from tests.support.transcripts import SESSION_2


def build_binding(source, task, start_ms=0, end_ms=MAX_TIMESTAMP, **fields):
    defaults = {
        "name": "feat",
        "clone_id": "clone",
        "declaration_id": 1,
        "declared_on_branch": None,
        "created_at_ms": 0,
        "ticket": None,
    }
    return Binding(source=source, task=task, start_ms=start_ms, end_ms=end_ms, **defaults | fields)


BINDINGS = [
    build_binding(BindingSource.SESSION, "first", start_ms=20, end_ms=40),
    build_binding(BindingSource.SESSION, "second", start_ms=30, end_ms=40),
    build_binding(BindingSource.CARRY, "carried", start_ms=10, end_ms=50),
    build_binding(BindingSource.BRANCH, "branch", start_ms=5),
]


@pytest.mark.parametrize(
    ("time_ms", "expected_task"),
    [
        (5, "branch"),
        (10, "carried"),
        (20, "first"),
        (29, "first"),
        (30, "second"),
        (39, "second"),
        (40, "carried"),
        (50, "branch"),
    ],
)
def test_latest_session_binding_precedes_carry_and_branch(time_ms, expected_task):
    assert select_binding(BINDINGS, time_ms).task == expected_task


def test_no_binding_is_selected_before_first_start():
    assert select_binding(BINDINGS, 4) is None


@pytest.mark.parametrize(
    ("binding", "expected"),
    [
        (None, "no-binding"),
        (build_binding(BindingSource.BRANCH, None), "declared-none"),
        (build_binding(BindingSource.SESSION, "login"), None),
    ],
)
def test_only_binding_with_task_has_no_unattributed_reason(binding, expected):
    attribution = build_attribution(binding.task, None, binding.source) if binding else UNATTRIBUTED
    assert attribution.reason == expected


@pytest.mark.parametrize(
    ("declared_on_branch", "branch_task", "branch_ticket", "expected"),
    [
        ("old", "other", None, True),
        ("", "other", None, True),
        ("old", "mine", "A-1", True),
        ("old", "mine", None, False),
        ("feat", "other", None, False),
        (None, "other", None, False),
    ],
)
def test_different_declaration_on_different_branch_supersedes_session(
    declared_on_branch, branch_task, branch_ticket, expected
):
    session = build_binding(BindingSource.SESSION, "mine", declared_on_branch=declared_on_branch)
    branch = build_binding(BindingSource.BRANCH, branch_task, ticket=branch_ticket)
    assert is_superseded_by_branch(session, branch) is expected


def test_report_selects_bindings_only_for_intervals_with_calls(sandbox, repository, monkeypatch):
    for number in range(12):
        sandbox.run_cli("task", f"task {number}")
        sandbox.advance_clock()
    sandbox.append_call(repository, "branch_call")
    sandbox.append_call(repository, "session_call", session=SESSION_2)
    sandbox.run_cli("task", "own", "--session", SESSION_2)
    spy = Mock(wraps=timelines.find_attribution)
    monkeypatch.setattr(timelines, "find_attribution", spy)
    assert sandbox.get_calls_by("task") == {"task 11": {"branch_call"}, "own": {"session_call"}}
    assert spy.call_count == 2
