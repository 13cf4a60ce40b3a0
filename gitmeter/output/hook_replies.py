"""The parts of a hook's reply that must work even if the rest of gitmeter cannot be imported."""

from gitmeter.core.escaping import escape_control_characters

_COMMAND_FORMS = (
    "task NAME [--ticket REF]",
    "task --none",
    "status",
    "budget [AMOUNT] [--stop]",
    "explain",
)


def format_hook_message(message: str) -> str:
    return f"gitmeter: {escape_control_characters(message)}"


def describe_command_usage(command_prefix: str) -> str:
    return "Usage: " + " | ".join(f"{command_prefix} {form}" for form in _COMMAND_FORMS)
