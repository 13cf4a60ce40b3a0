"""An invoice in each of its formats."""

import csv
import io

from gitmeter.billing.document import Invoice, convert_to_fields
from gitmeter.output import invoice_text
from gitmeter.output.json_documents import encode_json_document
from gitmeter.output.report import ReportFormat
from gitmeter.output.report_csv import escape_csv_text
from gitmeter.output.report_markdown import escape_markdown, render_markdown_table
from gitmeter.output.table import render_table
from gitmeter.output.text_layout import TerminalStyle, TextAttribute, join_lines, wrap_text


def render_invoice(invoice: Invoice, invoice_format: ReportFormat, style: TerminalStyle) -> str:
    """Render `invoice`. Only the table uses `style`."""
    match invoice_format:
        case ReportFormat.TABLE:
            return _render_text(invoice, style)
        case ReportFormat.JSON:
            return encode_json_document(convert_to_fields(invoice))
        case ReportFormat.CSV:
            return _render_csv(invoice)
        case ReportFormat.MARKDOWN:
            return _render_markdown(invoice)
        case ReportFormat.HTML:
            return _render_html(invoice)


def _list_header_fields(invoice: Invoice) -> dict[str, str]:
    addresses = {"From": invoice.sender, "To": invoice.recipient}
    return {
        label: ", ".join(invoice_text.split_text_lines(address))
        for label, address in addresses.items()
        if address
    } | invoice_text.list_invoice_facts(invoice)


def _list_padded_summary_rows(invoice: Invoice, column_count: int) -> list[list[str]]:
    padding = [""] * (column_count - 2)
    return [[label, *padding, amount] for label, amount in invoice_text.list_summary_rows(invoice)]


def _list_closing_paragraphs(invoice: Invoice) -> list[str]:
    return invoice_text.split_text_lines(invoice.note) + invoice_text.list_invoice_caveats(invoice)


def _render_text(invoice: Invoice, style: TerminalStyle) -> str:
    lines = [style.apply_attribute(invoice_text.format_invoice_title(invoice), TextAttribute.BOLD)]
    for label, value in _list_header_fields(invoice).items():
        lines += wrap_text(f"{label + ':':<10}{value}", style.width, " " * 10)
    table = invoice_text.build_line_table(invoice)
    *summary_rows, total_row = _list_padded_summary_rows(invoice, len(table.headings))
    rows = [*table.rows, [""] * len(table.headings), *summary_rows]
    lines += ["", *render_table(table.headings, rows, style, table.label_count, total_row)]
    if paragraphs := _list_closing_paragraphs(invoice):
        lines += ["", *(line for text in paragraphs for line in wrap_text(text, style.width))]
    return join_lines(lines)


def _render_csv(invoice: Invoice) -> str:
    """Every row is a line, and repeats the invoice's own fields. `amount` sums to the subtotal."""
    fields = convert_to_fields(invoice)
    names = "number", "status", "date", "currency", "subtotal", "tax", "total"
    invoice_cells = {f"invoice_{name}": fields[name] for name in names}
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow([*fields["lines"][0], *invoice_cells])
    for line in fields["lines"]:
        cells = [escape_csv_text(v) if isinstance(v, str) else v for v in line.values()]
        writer.writerow([*cells, *invoice_cells.values()])
    return buffer.getvalue()


def _render_markdown(invoice: Invoice) -> str:
    table = invoice_text.build_line_table(invoice)
    rows = [list(map(escape_markdown, row)) for row in table.rows]
    summary_rows = [
        list(map(escape_markdown, row))
        for row in _list_padded_summary_rows(invoice, len(table.headings))
    ]
    fields = _list_header_fields(invoice)
    paragraphs = [
        f"# {invoice_text.format_invoice_title(invoice)}",
        "\n".join(f"- **{label}:** {escape_markdown(value)}" for label, value in fields.items()),
        render_markdown_table(table.headings, rows, table.label_count, summary_rows),
        *map(escape_markdown, _list_closing_paragraphs(invoice)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _render_html(invoice: Invoice) -> str:
    from gitmeter.output.templating import render_template

    return render_template(
        "invoice.html",
        title=invoice_text.format_invoice_title(invoice),
        status=invoice.status,
        addresses={
            "From": invoice_text.split_text_lines(invoice.sender),
            "To": invoice_text.split_text_lines(invoice.recipient),
        },
        facts=invoice_text.list_invoice_facts(invoice),
        lines=invoice_text.build_line_table(invoice),
        summary_rows=invoice_text.list_summary_rows(invoice),
        terms=invoice_text.split_text_lines(invoice.note),
        breakdown=invoice_text.build_breakdown_table(invoice),
        caveats=invoice_text.list_invoice_caveats(invoice),
    )
