"""The part of the Gemini API that Gemini CLI and OpenCode use. A script is a list of replies."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial

from e2e.mocks.server import Charge, JsonObject, MockApi, MockRequest, MockResponse, serve_mock_api

UNRECORDED = "unrecorded"  # the `Charge.agent` of a call that the client writes to no file
THOUGHT_TOKENS = 40


def create_text_part(text: str) -> JsonObject:
    return {"text": text}


def create_call_part(tool_name: str, **arguments: object) -> JsonObject:
    return {"functionCall": {"name": tool_name, "args": arguments}}


def serve_gemini_api(script: list[JsonObject]) -> AbstractContextManager[MockApi]:
    path_pattern = r"/v1beta/models/[^/]+:(streamG|g)enerateContent"
    return serve_mock_api(path_pattern, partial(_create_response, iter(script)))


def _create_response(replies: Iterator[JsonObject], request: MockRequest) -> MockResponse:
    """A request without tools is a side call, such as one for a title."""
    has_tools = any(tool.get("functionDeclarations") for tool in request.body.get("tools", []))
    part = next(replies) if has_tools else create_text_part("Work on the cart")
    tokens = request.tokens._replace(cache_write=0)
    response = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": tokens.input + tokens.cache_read,
            "cachedContentTokenCount": tokens.cache_read,
            "candidatesTokenCount": tokens.output - THOUGHT_TOKENS,
            "thoughtsTokenCount": THOUGHT_TOKENS,
            "totalTokenCount": sum(tokens),
        },
    }
    charge = Charge("main" if has_tools else UNRECORDED, tokens)
    if request.path.endswith(":generateContent"):
        return MockResponse(charge, json.dumps(response), "application/json")
    return MockResponse(charge, f"data: {json.dumps(response)}\n\n")
