"""The bash and zsh completion scripts.

Both select their candidates with a `case` on "COMMAND:PREVIOUS_WORD", where a subcommand is
written as COMMAND/SUBCOMMAND.
"""

from pathlib import Path

from scripts.generator.reference import GENERATED_NOTICE, SHORT_DESCRIPTION, Reference

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def render_bash_completion(reference: Reference) -> str:
    return _render_template("completion.bash", reference, '    {}) candidates="{}" ;;')


def render_zsh_completion(reference: Reference) -> str:
    return _render_template("completion.zsh", reference, "{}) candidates=({}) ;;")


def _render_template(filename: str, reference: Reference, case_format: str) -> str:
    cases = [
        case_format.format(pattern, " ".join(candidates))
        for pattern, candidates in _get_candidates_by_pattern(reference).items()
    ]
    subcommands = [command.name for command in reference.commands if " " in command.name]
    replacements = {
        "@NOTICE@": GENERATED_NOTICE,
        "@DESCRIPTION@": SHORT_DESCRIPTION,
        "@SUBCOMMANDS@": " ".join(map(_format_command_key, subcommands)),
        "@CASES@": "\n".join(cases),
    }
    text = (TEMPLATE_DIRECTORY / filename).read_text(encoding="utf-8")
    for placeholder, replacement in replacements.items():
        text = text.replace(placeholder, replacement)
    return text


def _get_candidates_by_pattern(reference: Reference) -> dict[str, list[str]]:
    """Return the `case` patterns, with the most specific first."""
    command_values, shared_values, command_words = {}, {}, {}
    for command in reference.commands:
        command_key = _format_command_key(command.name)
        command_words[f"{command_key}:*"] = command.subcommand_names or command.option_names
    for key, values in reference.option_values.items():
        command_name, _, option = key.rpartition(" ")
        if command_name:
            command_values[f"{_format_command_key(command_name)}:{option}"] = values
        else:
            shared_values[f"*:{option}"] = values
    command_names = [command.name for command in reference.commands if " " not in command.name]
    return command_values | shared_values | command_words | {":*": sorted(command_names)}


def _format_command_key(name: str) -> str:
    return name.replace(" ", "/")
