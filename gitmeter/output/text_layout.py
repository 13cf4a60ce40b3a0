"""Colour, line wrapping and bars for terminal output."""

import re
import sys
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from gitmeter.core.escaping import escape_control_characters

BAR_CHARACTERS = " ▏▎▍▌▋▊▉█"  # indexed by eighths of a cell
FIELD_LABEL_WIDTH = 10
MIN_TRUNCATED_WIDTH = 20
_MAX_TRUNCATION_INPUT_LENGTH = 2000  # bounds the work on very long text
_FIELD_INDENT = " " * FIELD_LABEL_WIDTH
_WORD = r"( *)((?:`[^`]*`|[^ ])+)"  # a command in backticks is part of one word
_COMMAND_LINE = r" +(?:git|\$) "  # an indented command on a line of its own
# An indent, and any label that padding separates from its value, as in "Task:     login".
_HANGING_PREFIX = r" *(?:\S.{0,18}?  +(?=\S))?"


class TextAttribute(StrEnum):
    """ANSI SGR parameters."""

    BOLD = "1"
    DIM = "2"
    GREEN = "32"
    YELLOW = "33"
    CYAN = "36"


class TerminalStyle(NamedTuple):
    width: int = 80
    has_color: bool = False
    wraps_messages: bool = True  # False for a pipe, which gets one line per message

    @property
    def message_width(self) -> int:
        return self.width if self.wraps_messages else sys.maxsize

    def apply_attribute(self, text: str, attribute: TextAttribute) -> str:
        return f"\x1b[{attribute}m{text}\x1b[0m" if self.has_color and text else text


def measure_text_width(text: str) -> int:
    """Return the number of terminal cells that `text` occupies."""
    if text.lstrip(BAR_CHARACTERS).isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap_text(text: str, width: int, indent: str = "") -> list[str]:
    """Escape `text` and break it at spaces, with `indent` before each continuation line.

    Neither a word nor a command in backticks is split, so that both can be copied.
    """
    text = escape_control_characters(text)
    if measure_text_width(text) <= width:
        return [text]
    lines, line, line_width = [], "", 0
    for spaces, word in re.findall(_WORD, text):
        word_width = measure_text_width(word)
        if line and line_width + len(spaces) + word_width > width:
            lines.append(line)
            line, line_width = indent + word, len(indent) + word_width
        else:
            line += spaces + word
            line_width += len(spaces) + word_width
    return [*lines, line]


def wrap_message(message: str, width: int) -> list[str]:
    """Like `wrap_text`, but continuation lines align with the message's text or labelled value."""
    if re.match(_COMMAND_LINE, message):
        return [escape_control_characters(message)]
    prefix = re.match(_HANGING_PREFIX, message)
    return wrap_text(message, width, " " * min(prefix.end() if prefix else 0, width // 2))


def truncate_text(text: str, width: int) -> str:
    """Return `text` as one escaped line, which ends in an ellipsis if it exceeds `width`."""
    line = escape_control_characters(" ".join(text[:_MAX_TRUNCATION_INPUT_LENGTH].split()))
    return line if len(line) <= width else line[: max(width, MIN_TRUNCATED_WIDTH) - 1] + "…"


def render_paragraph(
    text: str, style: TerminalStyle, attribute: TextAttribute, indent: str = ""
) -> list[str]:
    """Return the lines of `wrap_text` at the terminal's width, each with `attribute`."""
    width = style.message_width
    return [style.apply_attribute(line, attribute) for line in wrap_text(text, width, indent)]


def render_fields(values_by_label: Mapping[str, str], style: TerminalStyle) -> list[str]:
    """Return aligned and escaped "Label: value" lines, without the values that are empty."""
    lines = []
    max_width = style.width
    for label, value in values_by_label.items():
        if not value:
            continue
        field = f"{label}:".ljust(FIELD_LABEL_WIDTH) + value
        if len(field) <= max_width and field.isprintable():  # the fast path for a long `log`
            lines.append(field)
        else:
            lines += wrap_text(field, max_width, _FIELD_INDENT)
    return lines


def render_bar(share: float, bar_width: int) -> str:
    """Return a bar of at most `bar_width` cells for `share`, from 0 to 1."""
    full_cell_count, eighths = divmod(round(share * bar_width * 8), 8)
    return BAR_CHARACTERS[-1] * full_cell_count + BAR_CHARACTERS[eighths].strip()


def join_lines(lines: list[str]) -> str:
    """Return `lines` as text that ends with a newline."""
    return "\n".join(lines) + "\n"
