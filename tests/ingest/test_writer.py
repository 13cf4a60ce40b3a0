"""Storing and reconciling calls, on a ledger in memory."""

import pytest
from msgspec.structs import replace

from gitmeter.core.intervals import Interval
from gitmeter.ingest import reconciliation
from gitmeter.ingest.writer import StoreResult, retract_partial_calls, store_segments
from gitmeter.ledger import cumulative_usages
from gitmeter.ledger.call_index import find_segment_ids
from gitmeter.ledger.connection import open_memory_ledger
from gitmeter.ledger.segments import list_all_segments, load_calls
from gitmeter.ledger.session_visits import get_first_rejections, record_rejection
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallEntry, ConsentedContext
from gitmeter.model.segments import PricedSegment, group_into_segments
from gitmeter.model.usage import ConsentedCumulativeUsage, CumulativeUsage, Rate, TokenCounts

OLD_RATE, NEW_RATE = Rate(*[1] * 6), Rate(*[2] * 6)


def build_entry(key, output=1, time_ms=None, message_id="", **fields):
    """Return a call, by default at a time equal to its key."""
    defaults = {"clone_id": "clone", "client": "test", "session_id": "b", "model": "model"}
    call = Call(key, time_ms or key, 0, output, 0, 0, message_id=message_id)
    return CallEntry(ConsentedContext(**(defaults | fields)), call)


class MemoryStore:
    """A ledger, and a resolver that gives every call with a model `rate`."""

    def __init__(self):
        self.ledger = open_memory_ledger()
        self.rate = OLD_RATE

    def price_segment(self, context, segment):
        return [PricedSegment(segment, self.rate if context.model else None)]

    def store_entries(self, *entries):
        return store_segments(self.ledger, self, group_into_segments(entries))

    def load_entries(self):
        entries = [
            CallEntry(stored.context, call)
            for stored in list_all_segments(self.ledger)
            for call in load_calls(self.ledger, stored.segment_id)
        ]
        return sorted(entries, key=lambda entry: entry.call.key)

    def save_usage(self, output, start_ms=0, end_ms=100, session_id="b"):
        usage = CumulativeUsage(session_id, start_ms, end_ms, {"model": TokenCounts(output=output)})
        usages = [ConsentedCumulativeUsage("clone", usage)]
        cumulative_usages.save_cumulative_usages(self.ledger, usages)

    def reconcile_overhead(self, check_consent=False):
        """Reconcile the sessions a and b, and return the output of each overhead record."""
        cumulative_usages.mark_sessions_unreconciled(self.ledger, {"a", "b"})
        reconciliation.reconcile_sessions(self.ledger, self, check_consent)
        entries = self.load_entries()
        return sorted(e.call.output for e in entries if e.context.agent is AgentKind.OVERHEAD)


@pytest.fixture
def store():
    return MemoryStore()


def test_duplicates_in_one_batch_are_stored_once(store):
    entries = [build_entry(1), build_entry(2), build_entry(3), build_entry(4, session_id="c")]
    larger = build_entry(2, output=5, session_id="d")
    assert store.store_entries(entries[3], *entries[:3], larger) == StoreResult(4, {"b", "d"})
    assert store.load_entries() == [entries[0], larger, *entries[2:]]


def test_duplicates_of_stored_calls_are_merged_and_not_counted(store):
    store.store_entries(*map(build_entry, range(1, 5)), build_entry(5, session_id="c"))
    entries = [build_entry(2), build_entry(3, 7), build_entry(5, session_id="c"), build_entry(6)]
    assert store.store_entries(*entries) == StoreResult(1, {"b", "c"})
    assert store.load_entries() == [build_entry(1), *entries[:2], build_entry(4), *entries[2:]]


def test_one_batch_can_repeat_its_own_calls_and_those_of_several_segments(store):
    store.store_entries(build_entry(1, branch="x"), build_entry(2, branch="y"))
    winners = [build_entry(key, session_id="a") for key in (1, 2, 3)]
    assert store.store_entries(build_entry(3), *winners).new_call_count == 1
    assert store.load_entries() == winners


def test_call_that_moved_to_another_segment_is_found_again(store):
    for output in (1, 2, 3):
        store.store_entries(build_entry(1, output), build_entry(2))
    assert store.load_entries() == [build_entry(1, 3), build_entry(2)]


@pytest.mark.parametrize(
    ("stored_rate", "fields", "expected_rate"),
    [
        (OLD_RATE, {}, OLD_RATE),
        (None, {}, NEW_RATE),
        (OLD_RATE, {"output": 2}, NEW_RATE),
        (OLD_RATE, {"speed": "fast"}, NEW_RATE),
        (OLD_RATE, {"clone_id": "other"}, NEW_RATE),
    ],
)
def test_merged_call_keeps_its_rate_unless_its_price_can_differ(
    store, stored_rate, fields, expected_rate
):
    store.rate = stored_rate
    store.store_entries(build_entry(1))
    store.rate = NEW_RATE
    store.store_entries(winner := build_entry(1, session_id="a", **fields))
    assert store.load_entries() == [winner]
    assert [stored.rate for stored in list_all_segments(store.ledger)] == [expected_rate]


@pytest.mark.parametrize(("output", "expected_rejections"), [(1, {"b": 7}), (0, {})])
def test_session_that_loses_a_call_with_tokens_has_a_rejection(store, output, expected_rejections):
    store.store_entries(build_entry(7, output), build_entry(7, output, session_id="a"))
    assert get_first_rejections(store.ledger, ["a", "b"]) == expected_rejections


def test_retraction_removes_only_the_call_with_its_key_time_and_session(store):
    store.store_entries(*map(build_entry, range(1, 5)))
    retractions = [build_entry(1), build_entry(2, time_ms=9), build_entry(3, session_id="a")]
    retractions = [replace(e, context=replace(e.context, is_retraction=True)) for e in retractions]
    store.store_entries(*retractions, build_entry(5, session_id="c"))
    assert [entry.call.key for entry in store.load_entries()] == [2, 3, 4, 5]


def test_partial_call_is_removed_if_its_complete_version_is_rejected(store):
    store.store_entries(*map(build_entry, range(1, 4)))
    retract_partial_calls(store.ledger, [build_entry(1, 2).call, build_entry(2, 1).call])
    assert store.load_entries() == [build_entry(2), build_entry(3)]


def test_subagent_of_a_teammate_gets_its_lead(store):
    store.store_entries(build_entry(1, lead_session_id="lead"))
    store.store_entries(build_entry(2, agent=AgentKind.SUBAGENT))
    assert [entry.context.lead_session_id for entry in store.load_entries()] == ["lead"] * 2


def test_provisional_call_is_superseded_by_any_of_its_message_ids(store):
    kept = [build_entry(2, message_id="z", is_provisional=True), build_entry(3, message_id="y")]
    superseded = [
        build_entry(key, message_id="x y", is_provisional=True, branch=branch)
        for key, branch in [(1, None), (4, "other")]
    ]
    store.store_entries(*superseded, *kept)
    assert reconciliation.remove_superseded_calls(
        store.ledger, list_all_segments(store.ledger)
    ) == [reconciliation.SupersededCall(entry.call, kept[1]) for entry in superseded]
    assert store.load_entries() == kept


def test_superseded_call_is_not_subtracted_from_the_cumulative_usage(store):
    provisional = build_entry(1, message_id="x", is_provisional=True)
    store.store_entries(provisional, build_entry(2, message_id="x"))
    store.save_usage(10)
    assert store.reconcile_overhead() == [9]


def test_provisional_call_is_superseded_in_a_session_without_cumulative_usage(store):
    original = build_entry(2, message_id="x")
    store.store_entries(build_entry(1, message_id="x", is_provisional=True), original)
    store.reconcile_overhead()
    assert store.load_entries() == [original]


def test_overhead_follows_the_calls_of_each_session_and_is_not_indexed(store):
    store.store_entries(build_entry(1), build_entry(2, session_id="a"))
    store.save_usage(10)
    store.save_usage(20, session_id="a")
    assert store.reconcile_overhead() == [9, 19]
    store.store_entries(build_entry(3, 4, branch="later"))
    assert store.reconcile_overhead() == [5, 19]
    keys = {entry.call.key for entry in store.load_entries()}
    assert find_segment_ids(store.ledger, keys).keys() == {1, 2, 3}


def test_unchanged_overhead_keeps_its_rate(store):
    store.store_entries(build_entry(1))
    store.save_usage(10)
    store.reconcile_overhead()
    store.store_entries(build_entry(200, branch="later"))
    store.rate = NEW_RATE
    assert store.reconcile_overhead() == [9]
    assert {stored.rate for stored in list_all_segments(store.ledger)} == {OLD_RATE}


@pytest.mark.parametrize(("end_ms", "expected_outputs"), [(1, []), (2, [9]), (3, [8]), (4, [7])])
def test_cumulative_usage_covers_the_calls_before_its_end(store, end_ms, expected_outputs):
    store.store_entries(*map(build_entry, range(1, 4)))
    store.save_usage(10, end_ms=end_ms)
    assert store.reconcile_overhead() == expected_outputs


def test_cumulative_usage_can_end_inside_several_segments(store):
    store.store_entries(*(build_entry(key, branch=str(key % 2)) for key in (1, 2, 201, 202)))
    store.save_usage(10)
    assert store.reconcile_overhead() == [8]


def test_interrupted_call_is_stored_and_not_subtracted(store):
    store.store_entries(build_entry(1), build_entry(2, 4, is_interrupted=True))
    store.store_entries(build_entry(3, 2, is_interrupted=True), build_entry(3, 2))
    assert store.load_entries() == [build_entry(1), build_entry(2, 4), build_entry(3, 2)]
    store.save_usage(10)
    assert store.reconcile_overhead() == [9]


@pytest.mark.parametrize(("rejection_ms", "expected_outputs"), [(99, []), (100, [9])])
def test_cumulative_usage_that_includes_a_rejected_call_is_deleted(
    store, rejection_ms, expected_outputs
):
    store.store_entries(build_entry(1))
    store.save_usage(10, end_ms=100)
    record_rejection(store.ledger, "b", rejection_ms)
    assert store.reconcile_overhead() == expected_outputs
    usages = cumulative_usages.load_cumulative_usages(store.ledger, ["b"])
    assert len(usages) == len(expected_outputs)


@pytest.mark.parametrize(
    ("start_ms", "call_fields", "expected_outputs"),
    [
        (10, {"time_ms": 10}, [8]),
        (10, {"time_ms": 19}, [8]),
        (9, {"time_ms": 10}, []),
        (10, {"time_ms": 9}, []),
        (10, {"time_ms": 20}, []),
        (10, {"time_ms": 10, "clone_id": "other"}, []),
    ],
)
@pytest.mark.parametrize("later_times", [[], [200]], ids=["whole segment", "part of a segment"])
def test_overhead_needs_one_consent_interval_of_one_clone(
    store, monkeypatch, start_ms, call_fields, expected_outputs, later_times
):
    intervals = {(store.ledger, "clone"): [Interval(10, 20)]}
    monkeypatch.setattr(reconciliation, "list_clone_intervals", lambda *key: intervals[key])
    store.store_entries(*map(build_entry, [15, *later_times]), build_entry(1, **call_fields))
    store.save_usage(10, start_ms)
    assert store.reconcile_overhead(check_consent=True) == expected_outputs


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_unchanged_duplicate_writes_nothing(store, is_interrupted):
    store.store_entries(entry := build_entry(1, is_interrupted=is_interrupted))
    expected_change_count = store.ledger.total_changes
    store.store_entries(entry)
    assert store.ledger.total_changes == expected_change_count
