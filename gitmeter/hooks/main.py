"""The entry point of hooks. Whatever fails, it prints one JSON document or nothing, and returns.

launch.py [--client NAME]                      handle the event on stdin
launch.py --statusline                         print the status line for the payload on stdin
launch.py --ingest DELAY [SESSION] DIRECTORY   run a background ingest; see `spawn_ingest`
launch.py --probe                              print the ledger format, if this installation can run
"""

import os
import sys
from typing import TYPE_CHECKING

from gitmeter.clients.hook_json import parse_json_value
from gitmeter.core.site_packages import enable_site_packages
from gitmeter.ledger.connection import FORMAT_VERSION, close_all_connections
from gitmeter.model.hook_events import HookEvent, HookEventKind, HookReply

if TYPE_CHECKING:
    from gitmeter.clients.hook_protocol import HookAdapter

_COMMAND_PREFIXES = ("/meter", "git ")


def main(arguments: list[str]) -> None:
    context = "a hook"
    try:
        match arguments:
            case ["--probe"]:
                _print_format_version()
            case ["--statusline"]:
                context = "the status line"
                from gitmeter.hooks.status_line import print_status_line

                print_status_line()
            case ["--ingest", delay_seconds, *session_arguments, directory]:
                context = "a background ingest"
                _run_ingest(float(delay_seconds), directory, session_arguments)
            case _:
                adapter = _select_adapter(arguments)
                payload = parse_json_value(sys.stdin.buffer.read())
                event = adapter.parse_event(_select_string_fields(payload), os.environ)
                if event.name.isalpha():
                    context = event.name
                if reply := _dispatch_event(event):
                    import json

                    print(json.dumps(adapter.format_reply(event, reply)), flush=True)
    except Exception as error:
        from gitmeter.hooks.error_log import record_hook_error

        record_hook_error(error, context)
    finally:
        close_all_connections()


def _print_format_version() -> None:
    enable_site_packages()
    try:
        # A compiled dependency imports only under the Python version that it was installed for.
        import msgspec  # noqa: F401
    except ImportError:
        return
    print(FORMAT_VERSION, flush=True)


def _run_ingest(delay_seconds: float, directory: str, session_arguments: list[str]) -> None:
    os.chdir(os.path.abspath(os.sep))  # so that this never prevents the removal of a worktree
    enable_site_packages()
    from gitmeter.hooks.background import run_background_ingest
    from gitmeter.operations.session_files import SessionFiles

    if session_arguments:
        mode, *file_arguments = session_arguments
        run_background_ingest(delay_seconds, directory, mode, SessionFiles(*file_arguments))
    else:
        run_background_ingest(delay_seconds, directory)


def _select_adapter(arguments: list[str]) -> HookAdapter:
    from gitmeter.clients.registry import CLIENT_NAMES, get_hook_adapter

    client_option = arguments[1] if arguments[:1] == ["--client"] else None
    for client in CLIENT_NAMES:
        adapter = get_hook_adapter(client)
        if adapter and adapter.is_own_invocation(client_option, os.environ):
            return adapter
    raise LookupError(f"No hook adapter accepts --client {client_option}.")


def _select_string_fields(payload: object) -> dict[str, str]:
    if not isinstance(payload, dict):
        raise TypeError(f"Invalid hook payload: expected an object, got {type(payload).__name__}.")
    return {key: value for key, value in payload.items() if isinstance(value, str)}


def _dispatch_event(event: HookEvent) -> HookReply | None:
    if event.kind is HookEventKind.PROMPT and event.prompt.lstrip().startswith(_COMMAND_PREFIXES):
        from gitmeter.hooks.slash_command import parse_command

        if (command := parse_command(event.prompt)) is not None:
            enable_site_packages()
            from gitmeter.hooks.commands import handle_command

            return handle_command(event, command)
    if event.kind in (HookEventKind.PROMPT, HookEventKind.TOOL_BATCH):
        from gitmeter.hooks.fast_path import try_fast_path

        if try_fast_path(event):
            return None
    enable_site_packages()
    from gitmeter.hooks.handlers import handle_event

    return handle_event(event)
