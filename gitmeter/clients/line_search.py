"""A prefilter that finds lines by their substrings, without visiting the other lines."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class LineMarker(NamedTuple):
    text: bytes
    excluded_suffix: bytes = b""  # an occurrence of `text` that this follows is ignored


def select_marked_lines(block: Any, markers: Iterable[LineMarker]) -> list[Any]:
    """Return the lines of `block`, a stringzilla Str, that contain any of `markers`, in order."""
    find, rfind, block_size = block.find, block.rfind, len(block)
    ends_by_start: dict[int, int] = {}
    for text, excluded_suffix in markers:
        offset = find(text)
        while offset >= 0:
            end = offset + len(text)
            if not (excluded_suffix and block.startswith(excluded_suffix, end)):
                end = find(b"\n", end)
                if end < 0:
                    end = block_size
                ends_by_start[rfind(b"\n", 0, offset) + 1] = end
            offset = find(text, end)
    if not ends_by_start:
        return []
    return [block[start:end] for start, end in sorted(ends_by_start.items())]
