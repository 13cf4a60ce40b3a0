"""The index from call keys to segments."""

from contextlib import closing
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from gitmeter.ledger import call_index, call_index_cache
from gitmeter.ledger.call_index import (
    MAX_BYTE_SEARCH_KEYS,
    SegmentKeys,
    find_segment_ids,
    index_calls,
    rebuild_call_index,
)
from gitmeter.ledger.call_index_cache import CallIndexCache
from gitmeter.ledger.connection import open_memory_ledger

ALL_KEYS = [-(2**63), 2**63 - 1, *range(MAX_BYTE_SEARCH_KEYS + 50)]
SEGMENT_KEY_LISTS = st.lists(st.sampled_from(ALL_KEYS), min_size=1, max_size=9, unique=True)
COMMITS = st.lists(st.lists(SEGMENT_KEY_LISTS, max_size=3), min_size=5, max_size=30)


@given(commits=COMMITS, rng=st.randoms(use_true_random=True))
def test_index_returns_the_latest_segment_of_each_key(commits, rng):
    expected_ids = {}
    segment_count = 0
    with (
        closing(open_memory_ledger()) as ledger,
        patch.object(call_index, "KEYS_PER_PAGE", 7),
        patch.object(call_index_cache, "BUCKET_COUNT", 4),
    ):
        cache = CallIndexCache(ledger)
        for key_lists in commits:
            segments = [SegmentKeys(*item) for item in enumerate(key_lists, segment_count)]
            segment_count += len(segments)
            index_calls(ledger, segments)
            expected_ids |= {key: segment_id for segment_id, keys in segments for key in keys}
            for key_count in (1, 40, MAX_BYTE_SEARCH_KEYS + 40):
                keys = set(rng.sample(ALL_KEYS, key_count))
                expected = {key: expected_ids[key] for key in keys & expected_ids.keys()}
                assert find_segment_ids(ledger, keys) == expected
                assert cache.find_segment_ids(keys) == expected


def test_rebuilding_drops_the_keys_of_calls_that_are_not_stored():
    with closing(open_memory_ledger()) as ledger:
        index_calls(ledger, [SegmentKeys(1, ALL_KEYS)])
        rebuild_call_index(ledger)
        assert ledger.execute("SELECT * FROM call_index").fetchall() == []
