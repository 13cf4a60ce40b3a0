"""`git meter verify`."""

from typing import Annotated

from typer import Argument

from gitmeter.cli.help_groups import HelpGroup
from gitmeter.cli.options import JsonOption
from gitmeter.cli.terminal import print_result
from gitmeter.operations.verification import verify_document
from gitmeter.output.verification import build_verification_document, describe_verified_document

HELP_GROUP = HelpGroup.SHARING


def run_command(
    path: Annotated[str, Argument(metavar="FILE", help="A statement, or an invoice as JSON.")],
    as_json: JsonOption = False,
) -> None:
    """Check the signature of a statement or an invoice, and show its totals.

    This proves which key made it and that it is unchanged, not that its figures are true.

    Examples:
      git meter verify january.json
    """
    document = verify_document(path)
    lines = describe_verified_document(document)
    print_result(as_json, build_verification_document(document), lines)
