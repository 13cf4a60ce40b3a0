"""JSON parsing for hooks and the status line, where importing `json` and `re` is too slow."""

from typing import Any


class _ScannerOptions:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def parse_json_object(data: bytes) -> dict[str, Any]:
    """Return the JSON object in `data`, or an empty one if `data` holds anything else."""
    try:
        value = parse_json_value(data)
    except ValueError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}


def parse_json_value(data: bytes) -> Any:
    """Return the first JSON value in `data`, which PowerShell may have given a byte order mark."""
    document = data.decode("utf-8", "replace").lstrip("\ufeff \t\r\n")
    try:
        from _json import make_scanner  # the accelerator of `json`, which imports nothing

        return make_scanner(_ScannerOptions)(document, 0)[0]  # type: ignore[arg-type]
    except Exception:  # without `json` loaded, the type of a syntax error varies by version
        import json

        return json.JSONDecoder().raw_decode(document)[0]


def read_json_object(path: str) -> dict[str, Any]:
    """Return the JSON object in the file `path`, or an empty one if it is missing or invalid."""
    try:
        with open(path, "rb") as file:
            return parse_json_object(file.read())
    except OSError, ValueError:
        return {}


def get_object_field(document: dict[str, Any], key: str) -> dict[str, Any]:
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def get_string_field(document: dict[str, Any], key: str) -> str:
    value = document.get(key)
    return value if isinstance(value, str) else ""


def get_number_field(document: dict[str, Any], key: str) -> float | None:
    value = document.get(key)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None
