"""JSONL files as typed records, read in blocks of bounded size."""

import mmap
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from io import BufferedReader
from itertools import islice
from typing import Any, cast

import msgspec
from stringzilla import Str

from gitmeter.clients.jsonl.files import open_jsonl_file
from gitmeter.clients.jsonl.records import DECODE_ERRORS
from gitmeter.clients.jsonl.recovery import RecoveredLine, recover_line

FIRST_BLOCK_BYTES = 2048  # without a prefilter, since the caller may need only a record or two
BLOCK_BYTES = 512 * 1024
MAX_LINE_BYTES = 64 * 1024 * 1024  # twice the largest request that the Messages API accepts
MAX_LEADING_BLOCKS = 16
MAX_IDLE_BUFFER_BYTES = 4 * 1024 * 1024

_UNTYPED_RECORD = dict[str, Any]
_idle_buffers: list[memoryview] = []  # allocating one costs as much as filling it


@cache
def _build_decoder(record_type: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(record_type)


def _allocate_buffer(size: int) -> memoryview:
    """Return private, page-aligned memory. Some processors copy a file into others much slower."""
    return memoryview(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


class RecordReader[R]:
    """An iterable of lists of records, from the next `size` bytes of `file`.

    Reading pauses at the end of the block that reaches `max_bytes`. `prefilter` takes a block of
    whole lines as a stringzilla Str, and returns lists of the lines to decode.
    """

    def __init__(
        self,
        file: BufferedReader,
        record_type: type[R],
        size: int = sys.maxsize,
        max_bytes: int = sys.maxsize,
        prefilter: Callable[[Any], Iterable[list[Any]]] | None = None,
    ) -> None:
        self._file = file
        self._record_type = record_type
        self._decode_lines = _build_decoder(cast(Any, record_type)).decode_lines
        self._remaining_bytes = size
        self._max_bytes = max_bytes
        self._prefilter = prefilter
        self._unterminated_line = b""
        self.consumed_bytes = 0  # includes an unterminated last line only if it is a whole record
        self.malformed_line_count = 0
        self.is_paused = False

    def __iter__(self) -> Iterator[list[R]]:
        for block in self._read_blocks():
            for lines in self._prefilter(block) if self._prefilter else [[block]]:
                yield self._decode_block(b"\n".join(lines))
        if self._unterminated_line:
            records, is_complete = self._decode_line(self._unterminated_line)
            if is_complete:
                self.consumed_bytes += len(self._unterminated_line)
                yield records

    def _read_blocks(self) -> Iterator[Any]:
        """Yield blocks of whole lines, without the last newline. All share one buffer."""
        buffer = _idle_buffers.pop() if _idle_buffers else memoryview(bytearray())
        partial_size = 0  # of the incomplete line at the start of `buffer`
        read_size = BLOCK_BYTES if self._prefilter else FIRST_BLOCK_BYTES
        try:
            while read_size := min(read_size, self._remaining_bytes):
                if len(buffer) < partial_size + read_size:
                    partial_line = buffer[:partial_size]
                    buffer = _allocate_buffer(
                        2 * partial_size + max(read_size, BLOCK_BYTES) * 9 // 8
                    )
                    buffer[:partial_size] = partial_line
                read_end = min(partial_size + read_size, MAX_LINE_BYTES)
                byte_count = self._file.readinto(buffer[partial_size:read_end])
                if not byte_count:
                    break
                self._remaining_bytes -= byte_count
                block = Str(buffer[: partial_size + byte_count])
                lines_end = block.rfind(b"\n", partial_size) + 1
                partial_size = len(block) - lines_end
                if lines_end:
                    yield block[: lines_end - 1]
                    buffer[:partial_size] = buffer[lines_end : lines_end + partial_size]
                    self.consumed_bytes += lines_end
                elif partial_size == MAX_LINE_BYTES:
                    self.consumed_bytes += partial_size + self._skip_rest_of_line()
                    self.malformed_line_count += 1
                    partial_size = 0
                if self.consumed_bytes >= self._max_bytes and self._remaining_bytes:
                    self.is_paused = True
                    return
                read_size = BLOCK_BYTES
            self._unterminated_line = bytes(buffer[:partial_size])
        finally:
            if len(buffer) <= MAX_IDLE_BUFFER_BYTES:
                _idle_buffers.append(buffer)

    def _skip_rest_of_line(self) -> int:
        """Read past the next newline, and return the number of bytes skipped."""
        initial_remaining_bytes = self._remaining_bytes
        while chunk := self._file.readline(min(BLOCK_BYTES, self._remaining_bytes)):
            self._remaining_bytes -= len(chunk)
            if chunk.endswith(b"\n"):
                break
        return initial_remaining_bytes - self._remaining_bytes

    def _decode_block(self, block: bytes) -> list[R]:
        try:
            return self._decode_lines(block)
        except DECODE_ERRORS:
            records: list[R] = []
        for line in block.split(b"\n"):
            line_records, is_complete = self._decode_line(line)
            records += line_records
            if not is_complete:
                self.malformed_line_count += 1
        return records

    def _decode_line(self, line: bytes) -> RecoveredLine[R]:
        try:
            return RecoveredLine(self._decode_lines(line), is_complete=True)
        except DECODE_ERRORS:
            return recover_line(line, self._record_type)


def read_records[R](
    path: str, record_type: type[R], max_block_count: int | None = None
) -> Iterator[R]:
    """Yield the records in `path`, skipping what is malformed."""
    with open_jsonl_file(path) as file:
        for records in islice(RecordReader(file, record_type), max_block_count):
            yield from records


def read_leading_records(path: str) -> Iterator[dict[str, Any]]:
    """Yield the untyped records of the first blocks of `path`, by which its format is detected."""
    return read_records(path, _UNTYPED_RECORD, MAX_LEADING_BLOCKS)
