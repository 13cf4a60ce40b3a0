"""`git meter doctor`."""

from typing import Annotated

from typer import Exit, Option

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.progress import show_progress
from gitmeter.cli.terminal import print_notices, print_result
from gitmeter.operations.doctor import run_doctor
from gitmeter.output.doctor import build_doctor_document, describe_doctor_result, list_checks
from gitmeter.output.ingest import list_ingest_notices

HELP_GROUP = HelpGroup.MAINTENANCE


def run_command(
    repair: Annotated[
        bool, Option("--repair", help="Reinstall the hooks, and restore a corrupt ledger.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check that calls are being counted, and are safe.

    It checks consent, hooks, client directories, the ledger, its backup, the last ingest and
    prices, and exits with 1 if anything is wrong. A repair keeps the corrupt file.

    Examples:
      git meter doctor
      git meter doctor --repair
    """
    with show_progress() as listener:
        result = run_doctor(repair, listener)
    print_notices(list_ingest_notices(result.repairs.ingest_result))
    print_result(as_json, build_doctor_document(result), describe_doctor_result(result))
    if any(check.is_problem for check in list_checks(result.diagnosis)):
        raise Exit(1)
