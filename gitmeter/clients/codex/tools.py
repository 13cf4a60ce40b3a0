"""The tool uses in a rollout, and their failures."""

import re
from collections.abc import Buffer

from gitmeter.clients.codex.schema import Item, Payload, WebAction
from gitmeter.clients.codex.state import RolloutState

SCRIPT_TOOL = "exec"  # in code mode, it runs a script that calls the other tools
TOOL_CALL_TYPES = ("function_call", "custom_tool_call")
WEB_SEARCH_TYPE = "web_search_call"  # the server runs it, so no output line follows
WEB_SEARCH_TOOL = "web_search"
FAILED_STATUSES = ("failed", "declined")
_TOOL_NAMES_BY_ITEM_TYPE = {"CommandExecution": "exec_command", "FileChange": "apply_patch"}
_SCRIPTED_TOOL_PATTERN = re.compile(rb"tools\.(\w{1,100})\(")
_EXIT_CODE_PATTERN = re.compile(rb'(?:exited with code |Exit code: |exit_code\\": ?)(-?\d+)')
_OUTPUT_HEAD_BYTES = 120
_OUTPUT_TAIL_BYTES = 80


def parse_response_item(state: RolloutState, payload: Payload) -> None:
    tool_id = payload.call_id
    if payload.type == WEB_SEARCH_TYPE:
        _add_web_search(state, payload)
    elif tool_id is None:
        if payload.role in (None, "assistant"):
            state.has_model_output = True
    elif payload.type in TOOL_CALL_TYPES and (name := payload.name):
        state.has_model_output = True
        if name == SCRIPT_TOOL and (names := _SCRIPTED_TOOL_PATTERN.findall(payload.input)):
            _add_scripted_tools(state, tool_id, names)
        elif payload.namespace and payload.namespace.startswith("mcp__"):
            state.pending_tool_names[tool_id] = f"{payload.namespace.rstrip('_')}__{name}"
        else:
            state.pending_tool_names[tool_id] = name
    # A client that writes usage records reports failures as items.
    elif not state.has_usage_records and has_failing_exit_code(payload.output):
        state.mark_tool_failed(tool_id)


def _add_web_search(state: RolloutState, payload: Payload) -> None:
    """Add a use of the web search tool. A search is billed; opening or searching a page is not."""
    state.has_model_output = True
    state.web_search_count += 1
    tool_id = payload.id or payload.call_id or f"{WEB_SEARCH_TOOL}/{state.web_search_count}"
    if tool_id in state.pending_tool_names:
        return
    state.pending_tool_names[tool_id] = WEB_SEARCH_TOOL
    if payload.status in FAILED_STATUSES:
        state.mark_tool_failed(tool_id)
    elif not isinstance(payload.action, WebAction) or payload.action.type == "search":
        state.pending_search_count += 1


def _add_scripted_tools(state: RolloutState, script_id: str, encoded_names: list[bytes]) -> None:
    """Add the tools that a script names, except commands and edits, which follow as items."""
    state.has_run_script = True
    for index, name in enumerate(map(bytes.decode, encoded_names)):
        if name not in _TOOL_NAMES_BY_ITEM_TYPE.values():
            state.pending_tool_names[f"{script_id}/{index}"] = name


def parse_completed_item(state: RolloutState, item: Item, thread_id: str | None) -> None:
    """Record a command or edit that a script ran, and the failure of any command or edit."""
    if not item.id or item.type not in _TOOL_NAMES_BY_ITEM_TYPE:
        return
    is_scripted = state.has_run_script and item.id.startswith("exec-")
    if is_scripted and thread_id in (None, state.thread_id):
        call = state.get_last_call()
        tool_names = call.tool_names if call else state.pending_tool_names
        tool_names[item.id] = _TOOL_NAMES_BY_ITEM_TYPE[item.type]
    if item.exit_code or item.status in FAILED_STATUSES:
        state.mark_tool_failed(item.id)


def has_failing_exit_code(encoded_output: Buffer) -> bool:
    """Return whether a tool's JSON-encoded output reports a non-zero exit code.

    An output has no error flag, but a command's exit code is at one end of its text.
    """
    output = memoryview(encoded_output)
    ends = bytes(output[:_OUTPUT_HEAD_BYTES]) + bytes(output[-_OUTPUT_TAIL_BYTES:])
    match = _EXIT_CODE_PATTERN.search(ends)
    return match is not None and match[1] != b"0"
