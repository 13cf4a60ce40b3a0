"""`git meter invoice`."""

import os
from typing import Annotated, Any

from typer import Option

from gitmeter.billing.document import Invoice, build_invoice_summary
from gitmeter.billing.settings import SETTING_PREFIX
from gitmeter.billing.terms import TermOptions
from gitmeter.cli import terminal
from gitmeter.cli.filters import add_filter_options
from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption, OutputOption, build_axes_option, parse_output_path
from gitmeter.cli.progress import show_progress
from gitmeter.cli.report_formats import FormatOption, FormatSetting, parse_report_format
from gitmeter.core.errors import UsageError
from gitmeter.model.records import AXES
from gitmeter.operations import invoices
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.settings import load_settings
from gitmeter.output import invoice_messages
from gitmeter.output.invoice import render_invoice
from gitmeter.output.queries import list_query_notices
from gitmeter.output.report import ReportFormat
from gitmeter.output.text_layout import TerminalStyle

HELP_GROUP = HelpGroup.BILLING
FORMAT_KEY = f"{SETTING_PREFIX}format"


def _build_option(name: str, metavar: str, help_text: str) -> Any:
    return Option(name, metavar=metavar, help=help_text)


@add_filter_options
def run_command(
    filters: FilterOptions,
    axis_names: Annotated[str | None, build_axes_option(AXES)] = None,
    plans: Annotated[
        list[str] | None,
        _build_option(
            "--plan",
            "[CLIENT=]AMOUNT",
            "Bill a share of this monthly fee in dollars, not the stored cost. Repeatable.",
        ),
    ] = None,
    plan_share: Annotated[
        str | None,
        _build_option("--plan-share", "PERCENT", "The part of the fee that measured work bears."),
    ] = None,
    currency: Annotated[
        str | None, _build_option("--currency", "CODE", "Bill in this currency, such as EUR.")
    ] = None,
    exchange_rate: Annotated[
        str | None, _build_option("--exchange-rate", "RATE", "Units of the currency for a dollar.")
    ] = None,
    markup: Annotated[
        str | None, _build_option("--markup", "PERCENT", "Add this to every line, unseen.")
    ] = None,
    tax: Annotated[str | None, _build_option("--tax", "PERCENT", "Tax on the subtotal.")] = None,
    issue: Annotated[
        bool, Option("--issue", help="Number, sign and freeze it. Without this, it is a draft.")
    ] = False,
    list_all: Annotated[bool, Option("--list", help="List the issued invoices.")] = False,
    shown_number: Annotated[
        str | None, _build_option("--show", "NUMBER", "Print an issued invoice again.")
    ] = None,
    cancelled_number: Annotated[
        str | None, _build_option("--cancel", "NUMBER", "Cancel an invoice, and free its calls.")
    ] = None,
    format_name: FormatOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Bill the calls that no issued invoice covers.

    Lines are by ticket and task, unless --by is given. The settings meter-invoice.* give the
    options' defaults, and the addresses and terms.

    Examples:
      git meter invoice --period last-month
      git meter invoice --period last-month --plan 200 --currency EUR --exchange-rate 0.92
      git meter invoice --period last-month --issue -o invoice.html
      git meter invoice --show 2027-001 --json
    """
    options = TermOptions(axis_names, plans or (), plan_share, currency, exchange_rate, markup, tax)
    modes = {
        "--list": list_all,
        "--show": shown_number is not None,
        "--cancel": cancelled_number is not None,
        "the options of a new invoice": issue or options != TermOptions() or any(filters),
    }
    if len(selected_modes := [name for name, is_selected in modes.items() if is_selected]) > 1:
        raise UsageError(f"Cannot combine {' with '.join(selected_modes)}. Give one of them.")
    settings, output_path = load_settings(), parse_output_path(output)
    if list_all or cancelled_number is not None:
        as_json = _is_json_selected(format_name, as_json, output_path)
        if cancelled_number is None:
            _print_invoice_list(as_json, settings)
        else:
            _print_cancellation(as_json, invoices.cancel_invoice(cancelled_number))
        return
    default_format = FormatSetting(FORMAT_KEY, settings.get(FORMAT_KEY))
    invoice_format = parse_report_format(format_name, as_json, output_path, default_format)
    if shown_number is not None:
        _print_invoice(invoices.load_invoice(shown_number), invoice_format, output_path, settings)
        return
    _check_output_path(output_path)
    with show_progress() as listener:
        result = invoices.create_invoice(filters, options, issue, listener)
    try:
        _print_invoice(result.invoice, invoice_format, output_path, settings)
    finally:  # the number of an issued invoice is told even if printing fails
        notices = invoice_messages.list_invoice_notices(result, filters)
        terminal.print_notices([*list_query_notices(result.context), *notices])


def _is_json_selected(format_name: str | None, as_json: bool, output_path: str | None) -> bool:
    selected_format = parse_report_format(format_name, as_json)
    if output_path or selected_format not in (ReportFormat.TABLE, ReportFormat.JSON):
        raise UsageError("--list and --cancel print only text or JSON. Drop --format and -o.")
    return selected_format is ReportFormat.JSON


def _check_output_path(path: str | None) -> None:
    """Refuse a mistyped path before an invoice is issued."""
    if path is not None and (
        os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or ".")
    ):
        raise UsageError(f'Invalid --output "{path}": expected a file in an existing directory.')


def _print_invoice_list(as_json: bool, settings: dict[str, str]) -> None:
    issued_invoices = invoices.list_invoices()
    if as_json:
        summaries = list(map(build_invoice_summary, issued_invoices))
        terminal.print_json({"invoices": summaries})
    else:
        style = terminal.detect_terminal_style(settings)
        text = invoice_messages.render_invoice_list(issued_invoices, style)
        terminal.print_with_pager(text, settings)


def _print_cancellation(as_json: bool, invoice: Invoice) -> None:
    summary = build_invoice_summary(invoice)
    terminal.print_result(as_json, summary, [invoice_messages.describe_cancellation(invoice)])


def _print_invoice(
    invoice: Invoice, invoice_format: ReportFormat, path: str | None, settings: dict[str, str]
) -> None:
    if invoice_format is ReportFormat.TABLE and path is None:
        style = terminal.detect_terminal_style(settings)
        terminal.print_with_pager(render_invoice(invoice, invoice_format, style), settings)
    else:
        text = render_invoice(invoice, invoice_format, TerminalStyle())
        terminal.write_output(text.encode(errors="replace"), path)
