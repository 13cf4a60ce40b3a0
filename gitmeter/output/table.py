"""Table layout for a terminal.

rich takes about a millisecond per row to lay out a table, so only its cell widths are used here.
"""

from collections.abc import Sequence
from itertools import zip_longest

from gitmeter.output.summed_table import SummedTable
from gitmeter.output.text_layout import TerminalStyle, TextAttribute, render_bar, wrap_text
from gitmeter.output.text_layout import measure_text_width as measure_text_width

COLUMN_SEPARATOR = "  "
CONTINUATION_INDENT = "  "
MIN_LABEL_WIDTH = 8
SHARE_BAR_WIDTH = 12

type TableRow = Sequence[str]


def measure_table_width(rows: Sequence[TableRow]) -> int:
    """Return the width of a table of `rows` in which nothing wraps."""
    return _sum_column_widths(_measure_columns(rows))


def render_table(
    header: TableRow,
    rows: Sequence[TableRow],
    style: TerminalStyle,
    label_column_count: int,
    total_row: TableRow | None = None,
) -> list[str]:
    """Return the lines of a table whose cells are already escaped.

    The first `label_column_count` columns align left, and wrap to fit `style.width`. The others
    align right.
    """
    all_rows = [header, *rows, total_row] if total_row else [header, *rows]
    widths = _measure_columns(all_rows)
    if _sum_column_widths(widths) > style.width:  # cut words only if wrapping is not enough
        word_widths = [_measure_longest_word(all_rows, i) for i in range(label_column_count)]
        _shrink_label_columns(widths, word_widths, style.width)
        _shrink_label_columns(widths, [MIN_LABEL_WIDTH] * label_column_count, style.width)

    def render_bold_row(row: TableRow) -> list[str]:
        row_lines = _render_row(row, widths, label_column_count)
        return [style.apply_attribute(line, TextAttribute.BOLD) for line in row_lines]

    lines = render_bold_row(header)
    for row in rows:
        lines += _render_row(row, widths, label_column_count)
    if total_row:
        lines.append(style.apply_attribute("─" * _sum_column_widths(widths), TextAttribute.DIM))
        lines += render_bold_row(total_row)
    return lines


def render_summed_table(table: SummedTable, style: TerminalStyle) -> list[str]:
    """Render `table`, with its share bars only if they leave room for every label on one line."""
    header, rows, total_row = table.header, table.rows, table.total_row
    lines = render_table(header, rows, style, table.label_column_count, total_row)
    free_width = style.width - measure_table_width([header, *rows, total_row])
    if free_width >= len(COLUMN_SEPARATOR) + SHARE_BAR_WIDTH:
        for index, share in enumerate(table.shares, start=1):
            if bar := render_bar(share, SHARE_BAR_WIDTH):
                lines[index] += COLUMN_SEPARATOR + bar
    return lines


def _measure_columns(rows: Sequence[TableRow]) -> list[int]:
    return [max(map(measure_text_width, column)) for column in zip(*rows, strict=True)]


def _sum_column_widths(widths: list[int]) -> int:
    return sum(widths) + len(COLUMN_SEPARATOR) * (len(widths) - 1)


def _measure_longest_word(rows: Sequence[TableRow], column_index: int) -> int:
    lines = [line for row in rows for line in wrap_text(row[column_index], 0, CONTINUATION_INDENT)]
    return max(map(measure_text_width, lines))


def _shrink_label_columns(widths: list[int], min_widths: list[int], max_width: int) -> None:
    """Narrow the widest label column that exceeds its `min_widths` entry, until the table fits."""
    for _ in range(_sum_column_widths(widths) - max_width):
        indexes = [index for index, minimum in enumerate(min_widths) if widths[index] > minimum]
        if not indexes:
            return
        widths[max(indexes, key=widths.__getitem__)] -= 1


def _render_row(row: TableRow, widths: list[int], label_column_count: int) -> list[str]:
    lines = []
    for cells in zip_longest(*map(_wrap_cell, row, widths, strict=True), fillvalue=""):
        padded_cells = []
        for index, cell in enumerate(cells):
            padding = " " * (widths[index] - measure_text_width(cell))
            padded_cells.append(cell + padding if index < label_column_count else padding + cell)
        lines.append(COLUMN_SEPARATOR.join(padded_cells).rstrip())
    return lines


def _wrap_cell(cell: str, width: int) -> list[str]:
    if measure_text_width(cell) <= width:
        return [cell]
    from rich.cells import chop_cells

    lines = wrap_text(cell, width, CONTINUATION_INDENT)
    return [part for line in lines for part in chop_cells(line, width)]
