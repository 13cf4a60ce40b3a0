"""Escaping of untrusted text, so that it cannot act on a terminal."""

# Control characters, line separators, bidirectional overrides and lone surrogates.
_UNSAFE_CHARACTER = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def escape_control_characters(text: str) -> str:
    """Return `text` as one printable line. ESC, for example, becomes the four characters \\x1b."""
    if text.isprintable():
        return text
    import re  # the status line normally has no time for it

    return re.sub(_UNSAFE_CHARACTER, lambda match: ascii(match[0])[1:-1], text)


def escape_json_control_characters(document: str) -> str:
    """Return equivalent JSON in which every unsafe character is a \\u escape."""
    if document.isascii() and "\x7f" not in document:
        return document
    import re

    return re.sub(f"(?!\n){_UNSAFE_CHARACTER}", lambda match: f"\\u{ord(match[0]):04x}", document)


def replace_surrogates(text: str) -> str:
    """Return `text` with each lone surrogate replaced by "?", so that it encodes as UTF-8."""
    return text.encode(errors="replace").decode()
