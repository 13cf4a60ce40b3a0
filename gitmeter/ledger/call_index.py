"""The index from call keys to the segments that hold them.

Keys are random, so a row for each would dirty a database page for each. They are stored in arrays
instead, in the order of writing, and searched from end to end. An entry is only a hint: the call
may since have left that segment.
"""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmeter.core.errors import CorruptLedgerError
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segments import load_calls
from gitmeter.model.agents import AgentKind

MAX_BYTE_SEARCH_KEYS = 100  # up to this many, searching the bytes for each key is faster than a set
KEYS_PER_PAGE = 1000
_KEY_TYPE, _SEGMENT_ID_TYPE = "q", "I"


class SegmentKeys(NamedTuple):
    segment_id: int
    keys: list[int]


class IndexPage(NamedTuple):
    page_id: int
    keys: array[int]
    segment_ids: array[int]  # parallel to `keys`


def iterate_pages(ledger: Ledger, first_page_id: int) -> Iterator[IndexPage]:
    statement = """SELECT page_id, call_keys, segment_ids FROM call_index
        WHERE page_id >= ? ORDER BY page_id"""
    for page_id, key_data, id_data in ledger.execute(statement, (first_page_id,)):
        keys = _decode_array(_KEY_TYPE, key_data)
        yield IndexPage(page_id, keys, _decode_array(_SEGMENT_ID_TYPE, id_data))


def _decode_array(type_code: str, data: bytes) -> array[int]:
    try:
        return array(type_code, data)
    except TypeError, ValueError:
        raise CorruptLedgerError from None


def find_segment_ids(ledger: Ledger, keys: set[int]) -> dict[int, int]:
    """Return the latest segment id of each of `keys` that was ever stored."""
    if not keys:
        return {}
    segment_ids: dict[int, int] = {}
    for page_id in _find_pages(ledger, keys):
        page = next(iterate_pages(ledger, page_id))
        entries = zip(page.keys, page.segment_ids, strict=False)
        segment_ids |= {key: segment_id for key, segment_id in entries if key in keys}
    return segment_ids


def _find_pages(ledger: Ledger, keys: set[int]) -> list[int]:
    """Return the ids of the pages that may hold one of `keys`, oldest first."""
    pages = ledger.execute("SELECT page_id, call_keys FROM call_index ORDER BY page_id")
    if len(keys) > MAX_BYTE_SEARCH_KEYS:
        return [
            page_id
            for page_id, data in pages
            if not keys.isdisjoint(_decode_array(_KEY_TYPE, data))
        ]
    from stringzilla import Str

    patterns = [array(_KEY_TYPE, [key]).tobytes() for key in keys]
    return [page_id for page_id, data in pages if any(map(Str(data).contains, patterns))]


def index_calls(ledger: Ledger, segments: Iterable[SegmentKeys]) -> None:
    last_page = ledger.execute(
        "SELECT page_id, call_keys, segment_ids FROM call_index ORDER BY page_id DESC LIMIT 1"
    ).fetchone()
    page_id, key_data, id_data = last_page or (1, b"", b"")
    page_keys = _decode_array(_KEY_TYPE, key_data)
    page_segment_ids = _decode_array(_SEGMENT_ID_TYPE, id_data)
    changed_pages = {}
    for segment_id, keys in segments:
        if len(page_keys) >= KEYS_PER_PAGE:
            page_id, page_keys, page_segment_ids = (
                page_id + 1,
                array(_KEY_TYPE),
                array(_SEGMENT_ID_TYPE),
            )
        page_keys.fromlist(keys)
        page_segment_ids += array(_SEGMENT_ID_TYPE, [segment_id]) * len(keys)
        changed_pages[page_id] = page_id, page_keys, page_segment_ids
    ledger.executemany("INSERT OR REPLACE INTO call_index VALUES (?, ?, ?)", changed_pages.values())


def rebuild_call_index(ledger: Ledger) -> None:
    """Index every stored call again, which drops the entries of moved and deleted calls."""
    ledger.execute("DELETE FROM call_index")
    statement = "SELECT segment_id FROM segments WHERE agent != ?"
    rows = ledger.execute(statement, (AgentKind.OVERHEAD,)).fetchall()
    index_calls(
        ledger,
        (
            SegmentKeys(segment_id, [call.key for call in load_calls(ledger, segment_id)])
            for (segment_id,) in rows
        ),
    )
