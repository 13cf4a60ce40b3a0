"""Recovery of the records on a line that the strict decoder rejects."""

import json
import re
from typing import Any, NamedTuple

import msgspec

from gitmeter.clients.jsonl.records import DECODE_ERRORS

MAX_ATTEMPTS = 100  # of failed parses on one line, and of repairs to one record

_OBJECT_START = re.compile(r'\{\s*"\w+"\s*:')
_CONTAINER_CONTINUATION = re.compile(r"\s*[,\]}]")
_ERROR_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
# NaN and Infinity are not JSON, and read as unknown.
_LENIENT_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class RecoveredLine[R](NamedTuple):
    records: list[R]
    is_complete: bool  # whether `records` account for the whole line


def recover_line[R](line: bytes, record_type: type[R]) -> RecoveredLine[R]:
    """Return the whole records on `line`, without any field whose value has the wrong type."""
    objects, is_complete = _extract_objects(line.decode("utf-8-sig", "replace"))
    repaired = [_repair_record(json_object, record_type) for json_object in objects]
    records = [record for record in repaired if record is not None]
    return RecoveredLine(records, is_complete and len(records) == len(objects))


def _extract_objects(line: str) -> RecoveredLine[Any]:
    """Return the top-level JSON objects on `line`."""
    objects: list[Any] = []
    offset = failure_count = 0
    is_complete = True
    while failure_count < MAX_ATTEMPTS and (match := _OBJECT_START.search(line, offset)):
        if line[offset : match.start()].strip():
            is_complete = False
        try:
            json_object, offset = _LENIENT_DECODER.raw_decode(line, match.start())
        except ValueError, RecursionError:
            offset = match.end()
            failure_count += 1
            is_complete = False
            continue
        if _CONTAINER_CONTINUATION.match(line, offset):  # it is nested in a truncated record
            is_complete = False
        else:
            objects.append(json_object)
    return RecoveredLine(objects, is_complete and not line[offset:].strip())


def _repair_record[R](json_object: Any, record_type: type[R]) -> R | None:
    """Convert `json_object`, deleting each value that fails validation. Return None on failure."""
    for _ in range(MAX_ATTEMPTS):
        try:
            data = json.dumps(json_object, ensure_ascii=False).encode("utf-8", "replace")
            return msgspec.json.decode(data, type=record_type, strict=False)
        except msgspec.ValidationError as error:
            if not _delete_value(json_object, error_path=str(error).rpartition("`$")[2]):
                return None
        except DECODE_ERRORS:
            return None
    return None


def _delete_value(container: Any, error_path: str) -> bool:
    """Delete the value at a msgspec `error_path` such as .a[2].b, and return whether it existed.

    msgspec writes every key of a mapping as [...], so the path ends at the mapping.
    """
    matches = _ERROR_PATH_STEP.findall(error_path.partition("[...]")[0])
    steps = [name or int(index) for name, index in matches]
    try:
        for step in steps[:-1]:
            container = container[step]
        del container[steps[-1]]
    except LookupError, TypeError:
        return False
    return True
