"""The part of the Messages API that Claude Code uses.

Agents call concurrently, so a script maps trigger strings to lists of replies. The last trigger in
a conversation selects a list, and the number of assistant messages after it is the index.
"""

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

type Script = dict[str, list[JsonObject]]

COMPACTION_TRIGGER = "create a detailed summary of the conversation"
DEFAULT_REPLY = "Nothing to add."


def create_text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def create_tool_block(tool_name: str, **arguments: object) -> JsonObject:
    return {"type": "tool_use", "name": tool_name, "input": arguments}


def serve_messages_api(script: Script) -> AbstractContextManager[MockApi]:
    return serve_mock_api("/v1/messages", partial(_create_response, script))


def _create_response(script: Script, request: MockRequest) -> MockResponse:
    messages = request.body["messages"]
    if '"title"' in json.dumps(request.body.get("output_config")):
        agent = "overhead"
        block = create_text_block('{"title": "Work on the cart"}')
    elif COMPACTION_TRIGGER in json.dumps(messages):
        agent = "compaction"
        block = create_text_block("<summary>We looked at the cart.</summary>")
    else:
        agent = "subagent" if "x-claude-code-agent-id" in request.headers else "main"
        block = _select_reply(script, messages) or create_text_block(DEFAULT_REPLY)
    events = _create_events(request, block)
    return MockResponse(Charge(agent, request.tokens), format_event_stream(events))


def _select_reply(script: Script, messages: list[JsonObject]) -> JsonObject | None:
    reply_index = 0
    for message in reversed(messages):
        if message["role"] == "assistant":
            reply_index += 1
            continue
        text = json.dumps(message)
        if triggers := [trigger for trigger in script if trigger in text]:
            replies = script[max(triggers, key=text.rindex)]
            return replies[reply_index] if reply_index < len(replies) else None
    return None


def _create_events(request: MockRequest, block: JsonObject) -> list[JsonObject]:
    usage = {
        "input_tokens": request.tokens.input,
        "output_tokens": request.tokens.output,
        "cache_read_input_tokens": request.tokens.cache_read,
        "cache_creation_input_tokens": request.tokens.cache_write,
    }
    message = {
        "id": f"msg_{request.call_number:024}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [],
        "stop_reason": None,
        "usage": usage | {"output_tokens": 1},  # a placeholder, as in the real API
    }
    if block["type"] == "tool_use":
        empty_block = block | {"id": f"toolu_{request.call_number:024}", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        stop_reason = "tool_use"
    else:
        empty_block = create_text_block("")
        delta = {"type": "text_delta", "text": block["text"]}
        stop_reason = "end_turn"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": empty_block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]
