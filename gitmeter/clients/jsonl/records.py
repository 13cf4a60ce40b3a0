"""The building blocks of record schemas, and accessors for untyped JSON."""

from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from gitmeter.core.timestamps import DAY_MS, SECOND_MS

# A value outside these bounds is dropped from its record, and so reads as unknown.
type OptionalCount = Annotated[int, Meta(ge=0, le=10**12)] | None
type OptionalName = Annotated[str, Meta(max_length=4096)] | None

DECODE_ERRORS = (msgspec.DecodeError, ValueError, RecursionError)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Record(Struct, gc=False):
    """The base of decoded JSON objects. Every field has a default, and other keys are skipped."""


def convert_to_epoch_ms(timestamp: datetime) -> int:
    """Convert `timestamp`, which is in UTC if it has no time zone."""
    if timestamp.tzinfo is None:
        timestamp = timestamp.replace(tzinfo=UTC)
    elapsed = timestamp - _EPOCH
    return elapsed.days * DAY_MS + elapsed.seconds * SECOND_MS + elapsed.microseconds // 1000


def decode_untyped_json(data: Raw | bytes | str | None) -> Any:
    """Return the value that `data` encodes, or None if `data` is missing or malformed."""
    try:
        return msgspec.json.decode(data or "")
    except DECODE_ERRORS:
        return None


def get_value(value: object, *keys: str) -> Any:
    """Return `value[keys[0]][keys[1]]...`, or None if there is no such path."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def get_string(value: object, *keys: str) -> str | None:
    """Return the value at the path `keys` if it is a string, and None otherwise."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None


def get_list(value: object, *keys: str) -> list[Any]:
    """Return the value at the path `keys` if it is a list, and an empty list otherwise."""
    items = get_value(value, *keys)
    return items if isinstance(items, list) else []
