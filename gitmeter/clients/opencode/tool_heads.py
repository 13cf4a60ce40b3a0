"""The tool uses of many messages, from the first bytes of their parts.

Most of a database is tool output. So a statement reduces the parts to their heads, and returns
those as a single value. It does not need the GIL, so threads run it beside the decoder.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from gitmeter.clients.opencode.database import Database, read_snapshot
from gitmeter.clients.opencode.rows import RowSelection, build_parts_query
from gitmeter.clients.opencode.schema import SHELL_TOOLS

HEAD_BYTES = 192
TAIL_BYTES = 2000  # of a command's part, in which its exit code precedes its title
MIN_CHUNK_ROW_COUNT = 1000  # for fewer messages, a thread and a connection cost too much
MAX_CHUNK_COUNT = 12
MAX_THREAD_COUNT = 3  # more would only wait for the decoder
_TOOL_PREFIX = '{"type":"tool","tool":"'
_IS_COMMAND = " OR ".join(
    f"""CAST(part.data AS TEXT) GLOB '{_TOOL_PREFIX}{name}"*'""" for name in SHELL_TOOLS
)
_TAIL = f"CAST(substr(CAST(part.data AS BLOB), -{TAIL_BYTES}) AS TEXT)"
_HEAD = f"""CASE WHEN NOT ({_IS_COMMAND}) OR {_TAIL} GLOB '*,"exit":0,*' THEN part.data END"""
_HEADS_COLUMN = f"""CAST(
    group_concat(format('%s %-{HEAD_BYTES}.{HEAD_BYTES}s', hex(m.id), {_HEAD}), '') AS BLOB)"""
_HEAD_PATTERN = re.compile(
    rf"(\w*+) (?:(?={re.escape(_TOOL_PREFIX)}"
    r'([\w.:-]++)","callID":"([\w.:-]++)","state":\{"status":"completed")|)'
    rf".{{{HEAD_BYTES}}}",
    re.ASCII | re.DOTALL,
)

# The id of the message in upper-case hexadecimal, the tool's name and the id of the tool use. The
# last two are empty unless the head shows success, and the part must then be decoded.
type ToolHeads = list[tuple[str, str, str]]


@contextmanager
def read_tool_heads(database: Database, selection: RowSelection) -> Iterator[Iterable[ToolHeads]]:
    """Start reading the heads of the parts that may be tool uses of `selection`, in chunks.

    A thread's connection may see a later state than `database`, in which a rowid is another
    message's. So a head names its message by id.
    """
    table, rowids = selection
    chunk_count = min(len(rowids) // MIN_CHUNK_ROW_COUNT, MAX_CHUNK_COUNT)
    if table != "message":
        yield []
    elif chunk_count == 0:
        yield [_parse_heads(_read_heads(selection, database))]
    else:
        from concurrent.futures import ThreadPoolExecutor

        chunk_size = -(-len(rowids) // chunk_count)
        readers = [
            partial(_read_heads, RowSelection(table, rowids[start : start + chunk_size]))
            for start in range(0, len(rowids), chunk_size)
        ]
        with ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_THREAD_COUNT)) as executor:
            yield map(_parse_heads, executor.map(partial(read_snapshot, database.path), readers))


def _read_heads(selection: RowSelection, database: Database) -> bytes:
    query = build_parts_query(_HEADS_COLUMN, selection, "tool")
    return database.execute(query).fetchone()[0] or b""


def _parse_heads(heads: bytes) -> ToolHeads:
    return _HEAD_PATTERN.findall(heads.decode("latin-1"))  # one character for each byte
