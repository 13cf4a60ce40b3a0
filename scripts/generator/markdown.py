"""The command reference, docs/commands.md."""

import re

from scripts.generator.reference import GENERATED_NOTICE, Reference


def render_markdown(reference: Reference) -> str:
    blocks = ["# Commands", f"<!-- {GENERATED_NOTICE} -->"]
    for command in reference.commands:
        heading_marker = "###" if " " in command.name else "##"
        blocks += [f"{heading_marker} {command.name}", f"    {command.synopsis}"]
        blocks += command.paragraphs
        if command.parameters:
            blocks.append(_render_table(command.parameters))
        if command.examples:
            blocks.append("\n".join(["```sh", *command.examples, "```"]))
    for title, rows in reference.tables.items():
        blocks += [f"## {title}", _render_table(rows)]
    return "\n\n".join(blocks) + "\n"


def _render_table(rows: dict[str, str]) -> str:
    lines = ["| Name | Meaning |", "|---|---|"]
    for name, meaning in rows.items():
        # A placeholder such as <N> would be parsed as an HTML tag.
        cells = [f"`{name}`", re.sub(r"<\w+>\w*", r"`\g<0>`", meaning)]
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)
