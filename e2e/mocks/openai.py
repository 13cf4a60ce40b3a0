"""The part of the Responses API that Codex uses. A script lists one output item for each call."""

import json
from contextlib import AbstractContextManager
from functools import partial

from e2e.mocks.server import (
    Charge,
    JsonObject,
    MockApi,
    MockRequest,
    MockResponse,
    format_event_stream,
    serve_mock_api,
)

YIELD_TIMEOUT_MS = 60_000  # after which Codex calls the model again while a command still runs


def create_message_item(text: str) -> JsonObject:
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content}


def create_shell_item(command: str) -> JsonObject:
    arguments = json.dumps({"cmd": command, "login": False, "yield_time_ms": YIELD_TIMEOUT_MS})
    return {"type": "function_call", "name": "exec_command", "arguments": arguments}


def create_patch_item(patch: str) -> JsonObject:
    return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}


def convert_to_code_mode(item: JsonObject) -> JsonObject:
    """Return the same tool call as JavaScript for the `exec` tool."""
    if item["type"] == "message":
        return item
    argument = item.get("arguments") or json.dumps(item["input"])
    code = (
        f'// @exec: {{"yield_time_ms": {YIELD_TIMEOUT_MS}}}\n'
        f"text(await tools.{item['name']}({argument}));"
    )
    return {"type": "custom_tool_call", "name": "exec", "input": code}


def serve_responses_api(script: list[JsonObject]) -> AbstractContextManager[MockApi]:
    return serve_mock_api("/v1/responses", partial(_create_response, script))


def _create_response(script: list[JsonObject], request: MockRequest) -> MockResponse:
    call_number, tokens = request.call_number, request.tokens
    item = script[call_number - 1] | {"id": f"item_{call_number}"}
    if item["type"] != "message":
        item["call_id"] = f"call_{call_number}"
    prompt_tokens = tokens.input + tokens.cache_read + tokens.cache_write
    usage = {
        "input_tokens": prompt_tokens,
        "input_tokens_details": {
            "cached_tokens": tokens.cache_read,
            "cache_write_tokens": tokens.cache_write,
        },
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.output // 2},
        "total_tokens": prompt_tokens + tokens.output,
    }
    response = {"id": f"resp_{call_number:024}", "model": request.body["model"]}
    events = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]
    return MockResponse(Charge("main", tokens), format_event_stream(events))
