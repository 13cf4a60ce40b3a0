"""Rules of consent that the scenarios of the other files do not reach."""

from types import SimpleNamespace

import pytest

from gitmeter.consent import clock_correction
from gitmeter.consent.path_conflicts import RECORD_DELAY_MS, ConflictResolver, read_displacement_ms
from gitmeter.consent.signed_documents import InvalidDocumentError, decode_document
from gitmeter.core.intervals import Interval

RECORD_MS = 10 * RECORD_DELAY_MS


def test_new_interval_takes_the_next_unused_start(monkeypatch):
    intervals = [Interval(5, 5), Interval(6, 6), Interval(8, 8)]
    monkeypatch.setattr(clock_correction.clones, "list_location_intervals", lambda *_: intervals)
    assert clock_correction.create_open_interval(None, "location", 5) == Interval(7)
    assert clock_correction.create_open_interval(None, "location", 6) == Interval(7)


@pytest.mark.parametrize(
    ("call_offset_ms", "seen_offset_ms", "expected"),
    [
        (-RECORD_DELAY_MS, 1, False),
        (-RECORD_DELAY_MS - 1, 1, True),
        (-5, -6, False),
        (-5, -5, True),
        (-5, 0, True),
    ],
)
def test_call_before_the_first_record_may_be_in_a_rival(call_offset_ms, seen_offset_ms, expected):
    rival = SimpleNamespace(seen_ms=RECORD_MS + seen_offset_ms)
    resolver = ConflictResolver(None, None, None)
    assert resolver._is_visit_possible(rival, RECORD_MS, RECORD_MS + call_offset_ms) is expected


def test_missing_directory_shows_no_displacement(sandbox):
    assert read_displacement_ms(str(sandbox.root / "missing")) == 0


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_document_in_utf_16_is_rejected_with_the_remedy(encoding):
    with pytest.raises(InvalidDocumentError, match=r"in UTF-16.* -o FILE"):
        decode_document("{}".encode(encoding))
