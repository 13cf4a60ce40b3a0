"""What a call's context keeps when it passes a filter, and when duplicates are merged."""

import pytest
from msgspec.structs import asdict

from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import (
    Call,
    CallAttributes,
    CallContext,
    CallEntry,
    grant_context,
    merge_duplicate_calls,
)


def build_entry(output=1, message_id="", searches=0, session_id="a", **fields):
    call = Call(1, 1, 0, output, 0, 0, searches=searches, message_id=message_id)
    return CallEntry(CallAttributes(client="test", session_id=session_id, **fields), call)


def test_granted_context_has_every_attribute_and_no_directory():
    attributes = {name: f"{name} value" for name in CallAttributes.__struct_fields__}
    context = grant_context(CallContext(directory="/a", **attributes), "clone", "main", "worktree")
    expected = attributes | {"clone_id": "clone", "branch": "main", "worktree_id": "worktree"}
    assert asdict(context) == expected


def test_cleared_counters_are_unknown():
    call = Call(1, 1, 2, 3, 4, 5)
    call.clear_counters()
    assert call == Call(1, 1, None, None, None, None)


def test_first_duplicate_wins_a_tie():
    first = build_entry(branch="first")
    assert merge_duplicate_calls(first, build_entry(branch="second")) == first


def test_provisional_call_loses_a_tie_and_its_message_ids():
    original = build_entry(message_id="x", session_id="z", agent=AgentKind.SUBAGENT)
    provisional = build_entry(message_id="y", is_provisional=True)
    assert merge_duplicate_calls(provisional, original) == original


def test_provisional_duplicates_unite_their_message_ids():
    first, second = (build_entry(message_id=ids, is_provisional=True) for ids in ("x y", "y z"))
    assert merge_duplicate_calls(first, second).call.message_id == "x y z"


@pytest.mark.parametrize(
    "fields",
    [{"searches": 2}, {"agent_id": "a1"}, {"is_interrupted": True}, {"lead_session_id": "lead"}],
    ids=str,
)
def test_merged_call_has_what_either_duplicate_knows(fields):
    expected = build_entry(2, **fields)
    assert merge_duplicate_calls(build_entry(2), build_entry(**fields)) == expected
    assert merge_duplicate_calls(expected, build_entry()) == expected


def test_lead_of_another_session_is_not_inherited():
    loser = build_entry(session_id="z", lead_session_id="lead")
    assert merge_duplicate_calls(build_entry(), loser) == build_entry()
