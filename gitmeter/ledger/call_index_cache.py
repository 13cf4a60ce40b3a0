"""A copy of the call index in memory, which keeps the key searches of a long ingest linear."""

import struct
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import and_, contains

from gitmeter.ledger.call_index import find_segment_ids, iterate_pages
from gitmeter.ledger.connection import Ledger

MAX_DIRECT_SEARCHES = 12  # building the copy costs about as much as this many searches
BUCKET_COUNT = 2**16

_KEY = struct.Struct("<q")
_ENTRY = struct.Struct("<qI")  # a key and its segment id


class CallIndexCache:
    """Finds call keys for one ingest, during which the index may only grow.

    The copy takes 12 bytes for each call, where a dictionary would take about 100.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._search_count = 0
        self._buckets: list[bytearray] = []  # of entries, oldest first
        self._last_page_id = 0

    def find_segment_ids(self, keys: set[int]) -> dict[int, int]:
        """Return the latest segment id of each of `keys` that was ever stored."""
        self._search_count += 1
        if self._search_count <= MAX_DIRECT_SEARCHES:
            return find_segment_ids(self._ledger, keys)
        self._copy_new_pages()
        matches = map(contains, self._select_buckets(keys), map(_KEY.pack, keys), strict=True)
        candidates = list(compress(keys, matches))  # a match may span two entries
        return {
            key: segment_id
            for key, bucket in zip(candidates, self._select_buckets(candidates), strict=True)
            for entry_key, segment_id in _ENTRY.iter_unpack(bucket)
            if entry_key == key
        }

    def _copy_new_pages(self) -> None:
        """The last page may have grown, so it is copied again. A repeated entry does no harm."""
        self._buckets = self._buckets or [bytearray() for _ in range(BUCKET_COUNT)]
        for page in iterate_pages(self._ledger, self._last_page_id):
            entries = map(_ENTRY.pack, page.keys, page.segment_ids, strict=False)
            deque(map(bytearray.extend, self._select_buckets(page.keys), entries, strict=False), 0)
            self._last_page_id = page.page_id

    def _select_buckets(self, keys: Iterable[int]) -> Iterator[bytearray]:
        indexes = map(and_, keys, repeat(BUCKET_COUNT - 1), strict=False)
        return map(self._buckets.__getitem__, indexes)
