"""Which rows count when statements describe the same clone, on statements built in memory."""

import base64
from datetime import date

import pytest
from msgspec.structs import replace

from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.model.records import UsageRecord
from gitmeter.model.usage import UsageTotals
from gitmeter.statements.day_selection import Candidate, select_days
from gitmeter.statements.merge import merge_statements
from gitmeter.statements.rows import are_rows_included, build_rows, list_statement_rows, sum_rows
from gitmeter.statements.schema import (
    TOTALS_FIELDS_BY_COLUMN,
    Replacement,
    Row,
    Section,
    Statement,
    Tombstone,
    Version1Section,
)

OLD_KEY = base64.b64encode(bytes(32)).decode()
OLD_FINGERPRINT = compute_key_fingerprint(OLD_KEY)
REPLACEMENTS = [Replacement("old", OLD_KEY, "")]


def build_day(day):
    return date(2099, 1, day)


def build_row(day, calls=1, task="login", reason=None, **counts):
    counts = dict.fromkeys(TOTALS_FIELDS_BY_COLUMN, 0) | counts | {"calls": calls}
    return Row(build_day(day), task, None, reason, "model", "client", "main", **counts)


def build_statement(*rows, created_at="", since=None, until=None, **section_fields):
    defaults = {"clone": "new", "part": 0, "revision": 0, "person": "Dev", "timezone": "UTC"}
    defaults |= {"measured": [], "replaces": [], "duplicates": [], "signature": ""}
    section = Section(rows=list(rows), **(defaults | section_fields))
    return Statement(
        fingerprint="key", sections=[section], created_at=created_at, since=since, until=until
    )


def build_version_1_statement(*rows, fingerprint=OLD_FINGERPRINT, signature="", **section_fields):
    defaults = {"clone": "old", "measured": [], "person": "Dev", "made": "", "timezone": "UTC"}
    defaults |= {"since": None, "until": None}
    section = Version1Section(rows=list(rows), **(defaults | section_fields))
    return Statement(fingerprint=fingerprint, version_1_sections=[section], signature=signature)


def assert_merged_rows(statements, expected_rows):
    """Assert that `statements` give `expected_rows` in their order and in reverse."""
    for ordered in (statements, statements[::-1]):
        rows = [row for clone in merge_statements(ordered) for row in clone.rows]
        assert sorted(rows, key=repr) == sorted(expected_rows, key=repr)


def test_clones_and_parts_add_up_and_a_repeated_statement_does_not():
    row = build_row(1)
    statements = [build_statement(row, **fields) for fields in ({}, {"clone": "b"}, {"part": 1})]
    assert_merged_rows(statements * 2, [row] * 3)


def test_most_calls_win_each_day():
    older = build_statement(build_row(1, 2), build_row(1, 2, "other"), build_row(2), build_row(3))
    newer = build_statement(build_row(1, 3), build_row(2, 2), revision=1)
    expected_rows = [build_row(1, 2), build_row(1, 2, "other"), build_row(2, 2), build_row(3)]
    assert_merged_rows([older, newer], expected_rows)


@pytest.mark.parametrize("fields", [{"revision": 1}, {"signature": "z"}, {"created_at": "2099"}])
def test_latest_revision_wins_a_tie_even_without_a_task(fields):
    row = build_row(1, task=None, reason="no-binding")
    assert_merged_rows([build_statement(build_row(1)), build_statement(row, **fields)], [row])


def test_attributed_calls_win_a_tie_in_an_earlier_part():
    rebuilt = build_statement(build_row(1, task=None, reason="no-binding"), revision=1)
    statements = [build_statement(build_row(1)), rebuilt, build_statement(part=1)]
    assert_merged_rows(statements, [build_row(1)])


def test_tombstone_drops_the_clone_and_the_rows_that_it_replaces():
    tombstones = [Tombstone("new", REPLACEMENTS, ""), Tombstone("unknown", [], "")]
    statements = [build_statement(build_row(1)), build_version_1_statement(build_row(2))]
    statements += [Statement(fingerprint="key", tombstones=tombstones)]
    assert_merged_rows([*statements, build_statement(build_row(3), clone="b")], [build_row(3)])


def test_version_2_wins_a_tie_with_the_version_1_rows_that_it_replaces():
    new = build_statement(build_row(1, task="new"), build_row(2), replaces=REPLACEMENTS)
    old = build_version_1_statement(build_row(1), build_row(2, 2), build_row(3))
    assert_merged_rows([new, old], [build_row(1, task="new"), build_row(2, 2), build_row(3)])


def test_version_1_id_of_another_key_is_not_replaced():
    new = build_statement(build_row(1), replaces=REPLACEMENTS)
    old = build_version_1_statement(build_row(1), fingerprint="other")
    assert_merged_rows([new, old], [build_row(1)] * 2)


def test_lowest_of_two_claiming_clones_replaces_version_1_rows():
    claims = [
        build_statement(build_row(day), clone=clone, replaces=REPLACEMENTS)
        for day, clone in [(1, "a"), (2, "b")]
    ]
    old = build_version_1_statement(build_row(1))
    assert_merged_rows([*claims, old], [build_row(1), build_row(2)])


@pytest.mark.parametrize("fields", [{"made": "2099"}, {"signature": "z"}])
def test_latest_version_1_statement_wins_a_tie(fields):
    row = build_row(1, task=None, reason="no-binding")
    newer = build_version_1_statement(row, **fields)
    assert_merged_rows([build_version_1_statement(build_row(1)), newer], [row])


def test_latest_entry_names_the_clone_and_version_2_gives_the_measured_days():
    old = build_version_1_statement(person="Old", measured=["old days"])
    first = build_statement(replaces=REPLACEMENTS, measured=["first days"])
    second = build_statement(revision=1, person="New", measured=["second days"])
    (clone,) = merge_statements([old, first, second])
    assert (clone.latest.statement, clone.measured) == (second, ["second days", "first days"])
    (clone,) = merge_statements([old])
    assert (clone.latest.statement, clone.measured) == (old, ["old days"])


@pytest.mark.parametrize(
    ("old_fields", "is_dropped"),
    [
        ({}, True),
        ({"fingerprint": "other"}, False),
        ({"since": build_day(1)}, False),
        ({"until": build_day(1)}, False),
    ],
)
def test_declared_duplicate_is_dropped_only_for_a_whole_statement(old_fields, is_dropped):
    new = build_statement(build_row(2), duplicates=[OLD_FINGERPRINT])
    old = build_version_1_statement(build_row(1), **old_fields)
    assert_merged_rows([new, old], [build_row(1)] + [build_row(2)] * (not is_dropped))


def test_two_keys_with_one_id_and_person_count_an_included_day_once():
    first = build_version_1_statement(*(build_row(1), build_row(2, 2), build_row(3), build_row(4)))
    rows = [build_row(1, 2), build_row(2), build_row(3), build_row(4, task="other"), build_row(5)]
    second = build_version_1_statement(*rows, fingerprint="other")
    expected_rows = [rows[0], build_row(2, 2), build_row(3), build_row(4), *rows[3:]]
    assert_merged_rows([first, second], expected_rows)


def test_highest_fingerprint_keeps_a_day_that_two_keys_have():
    statements = [build_version_1_statement(build_row(1), fingerprint=name) for name in "ba"]
    assert [c.latest.statement.fingerprint for c in merge_statements(statements) if c.rows] == ["b"]


@pytest.mark.parametrize(
    ("first_fields", "second_fields"),
    [
        ({}, {"clone": "b"}),
        ({}, {"person": "Other"}),
        ({}, {"timezone": "Asia/Tokyo"}),
        ({"person": None}, {"person": None}),
    ],
)
def test_two_keys_with_different_identities_add_up(first_fields, second_fields):
    first = build_version_1_statement(build_row(1), **first_fields)
    second = build_version_1_statement(build_row(1), fingerprint="other", **second_fields)
    assert_merged_rows([first, second], [build_row(1)] * 2)


@pytest.mark.parametrize("build", [build_statement, build_version_1_statement])
@pytest.mark.parametrize(
    ("period", "expected_days"),
    [
        ({}, [1, 5]),
        ({"since": build_day(3)}, [1, 2, 5]),
        ({"until": build_day(3)}, [1, 4, 5]),
    ],
)
def test_another_zone_keeps_only_the_days_that_cannot_overlap(build, period, expected_days):
    larger = build(build_row(3, 9), **period)
    smaller = build(*map(build_row, range(1, 6)), timezone="Asia/Tokyo")
    assert_merged_rows([larger, smaller], [build_row(3, 9), *map(build_row, expected_days)])


@pytest.mark.parametrize(("zone", "expected_days"), [("UTC", [2]), ("Asia/Tokyo", [])])
def test_replaced_rows_are_compared_by_zone(zone, expected_days):
    new = build_statement(build_row(1, 9), replaces=REPLACEMENTS)
    old = build_version_1_statement(build_row(2), timezone=zone)
    assert_merged_rows([new, old], [build_row(1, 9), *map(build_row, expected_days)])


def test_first_candidate_keeps_the_rows_that_all_have():
    assert select_days([Candidate([build_row(1)], "UTC")] * 3) == [[build_row(1)], [], []]


def test_candidate_between_equal_ones_can_win():
    candidates = [Candidate([build_row(1, calls)], "UTC") for calls in (1, 2, 1)]
    assert select_days(candidates) == [[], [build_row(1, 2)], []]


@pytest.mark.parametrize(
    ("count", "other_count", "expected"),
    [(1, 1, True), (2, 1, False), (None, 0, True), (0, None, True), (1, None, False)],
)
def test_row_is_included_if_no_count_is_larger(count, other_count, expected):
    rows, other_rows = [build_row(1, output=count)], [build_row(1, output=other_count)]
    assert are_rows_included(rows, other_rows) is expected


def test_one_row_does_not_include_two():
    assert not are_rows_included([build_row(1)] * 2, [build_row(1, 5)])


def test_sum_is_unknown_only_if_every_value_is():
    row = build_row(1, 2, output=3)
    unknown_row = replace(row, input=None, output=None)
    assert sum_rows([row]) == UsageTotals(call_count=2, output=3)
    assert sum_rows([row, build_row(1)]) == UsageTotals(call_count=3, output=3)
    assert sum_rows([row, unknown_row]) == UsageTotals(call_count=4, output=3)
    assert sum_rows([unknown_row] * 2) == UsageTotals(call_count=4, input=None, output=None)


def test_records_become_sorted_rows_with_one_for_each_key():
    fields = {"totals": UsageTotals(1, output=2), "model": "model", "client": "client"}
    records = [
        UsageRecord(day=f"2099-01-0{day}", task=task, agent="main", **fields)
        for day, task in [(2, "b"), (1, "b"), (1, "a"), (1, None), (1, "a")]
    ]
    assert build_rows(records) == [
        *(build_row(1, 1, None, output=2), build_row(1, 2, "a", output=4)),
        *(build_row(1, 1, "b", output=2), build_row(2, 1, "b", output=2)),
    ]


def test_statement_has_the_rows_of_both_versions():
    old_sections = build_version_1_statement(build_row(2)).version_1_sections
    statement = replace(build_statement(build_row(1)), version_1_sections=old_sections)
    assert list_statement_rows(statement) == [build_row(1), build_row(2)]


def test_known_values_are_summed_without_the_slower_path(monkeypatch):
    monkeypatch.delattr("gitmeter.statements.rows.sum_known")
    assert sum_rows([build_row(1, 2), build_row(2, 3)]) == UsageTotals(call_count=5)
