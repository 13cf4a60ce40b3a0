"""An HTTP server of model responses that records every request and what it billed."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

type JsonObject = dict[str, Any]

SHUTDOWN_POLL_SECONDS = 0.05


class TokenCounts(NamedTuple):
    """As gitmeter reports them: input excludes cache, and output includes reasoning."""

    input: int
    output: int
    cache_read: int
    cache_write: int


class Charge(NamedTuple):
    agent: str  # the value that gitmeter should report on the `agent` axis
    tokens: TokenCounts


class MockRequest(NamedTuple):
    path: str
    headers: Message
    body: JsonObject
    call_number: int  # from 1
    tokens: TokenCounts  # distinct for each call and counter, so that a mix-up changes the sums


class MockResponse(NamedTuple):
    charge: Charge
    body: str
    content_type: str = "text/event-stream"


type Responder = Callable[[MockRequest], MockResponse]


def format_event_stream(events: list[JsonObject]) -> str:
    """Format server-sent events, each named after its `type` field."""
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _generate_token_counts(call_number: int) -> TokenCounts:
    square = call_number * call_number
    return TokenCounts(1000 + 7 * square, 100 + 3 * square, 20000 + 11 * square, 3000 + 5 * square)


class MockApi(ThreadingHTTPServer):
    """Answers a POST whose path matches the regular expression `path_pattern`."""

    def __init__(self, path_pattern: str, responder: Responder):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.path_pattern = path_pattern
        self.responder = responder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.raw_requests: list[str] = []
        self.charges: list[Charge] = []

    def find_sent_strings(self, *strings: str) -> list[str]:
        """Return those of `strings` that occur in any request, headers included."""
        sent_text = "\n".join(self.raw_requests)
        return [string for string in strings if string in sent_text]


class _RequestHandler(BaseHTTPRequestHandler):
    server: MockApi

    def do_POST(self) -> None:
        api = self.server
        path = urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with api.lock:
            api.raw_requests.append(f"{self.requestline}\n{self.headers}{body.decode()}")
            if not re.fullmatch(api.path_pattern, path):
                self.send_error(404)
                return
            call_number = len(api.charges) + 1
            tokens = _generate_token_counts(call_number)
            request = MockRequest(path, self.headers, json.loads(body), call_number, tokens)
            response = api.responder(request)
            api.charges.append(response.charge)
        content = response.body.encode()
        self.send_response(200)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Request-Id", f"req_{call_number:024}")
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def serve_mock_api(path_pattern: str, responder: Responder) -> Iterator[MockApi]:
    with MockApi(path_pattern, responder) as api:
        threading.Thread(target=api.serve_forever, args=[SHUTDOWN_POLL_SECONDS]).start()
        try:
            yield api
        finally:
            api.shutdown()
