"""The manual page, in roff."""

from gitmeter import __version__
from gitmeter.clients.registry import list_clients
from scripts.generator.reference import GENERATED_NOTICE, SHORT_DESCRIPTION, Reference

HEADER_TEMPLATE = r""".\" {notice}
.TH GIT-METER 1 "" "gitmeter {version}" "Git Manual"
.nh
.ad l
.SH NAME
git-meter \- {description}
.SH SYNOPSIS
\fBgit meter\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.SH DESCRIPTION
gitmeter reads the transcripts that {clients} write, counts each billed call
once into a local ledger, and attributes it to the task that you declared.
Consent is per clone, and no prompt or code is stored.
Only \fBgit meter sync\fR reaches a network, through git, and only when you run it.
.SH COMMANDS"""


def render_manual(reference: Reference) -> str:
    *client_names, last_client_name = (client.display_name for client in list_clients())
    header = HEADER_TEMPLATE.format(
        notice=GENERATED_NOTICE,
        version=__version__,
        description=SHORT_DESCRIPTION,
        clients=f"{', '.join(client_names)} and {last_client_name}",
    )
    lines = [header]
    for command in reference.commands:
        lines.append(f'.SS "{_escape_roff(command.synopsis)}"')
        for paragraph in command.paragraphs:
            lines += [".PP", _escape_roff(paragraph)]
        lines += _render_definitions(command.parameters)
        if command.examples:
            lines += [".PP", ".RS", ".nf", *map(_escape_roff, command.examples), ".fi", ".RE"]
    for title, rows in reference.tables.items():
        lines += [f'.SH "{title.upper()}"', *_render_definitions(rows)]
    return "\n".join(lines) + "\n"


def _render_definitions(rows: dict[str, str]) -> list[str]:
    lines = []
    for name, meaning in rows.items():
        lines += [".TP", rf"\fB{_escape_roff(name)}\fR", _escape_roff(meaning)]
    return lines


def _escape_roff(text: str) -> str:
    r"""Escape `text`. The zero-width \& keeps a leading period from starting a request."""
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-")
