"""The requests of one session, grouped by agent, with each tool use counted once."""

from collections import Counter
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gitmeter.clients.anthropic_api.details import apply_tool_uses
from gitmeter.clients.anthropic_api.tool_uses import (
    ToolUse,
    extract_prompt,
    parse_tool_result,
    parse_tool_use,
)
from gitmeter.clients.anthropic_api.usage import (
    MIN_UNIQUE_MESSAGE_ID_LENGTH,
    build_call,
    compute_usage_fingerprint,
    extract_iteration_calls,
    has_zero_usage,
    qualify_message_id,
)
from gitmeter.clients.claude_code.layout import CLIENT_NAME
from gitmeter.clients.jsonl.records import decode_untyped_json, get_string
from gitmeter.clients.request_log.agents import (
    AgentKey,
    assign_agent_ids,
    assign_agent_types,
    build_agent_key,
)
from gitmeter.clients.request_log.exchanges import Exchange
from gitmeter.clients.request_log.schema import Message
from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, CallEntry
from gitmeter.model.sessions import MAIN_AGENT_ID, LoggedRequest, LoggedToolUse, SessionDetail

SIDE_CALL = "side-call"  # the agent id and type of calls that belong to no agent


class LoggedSession(NamedTuple):
    detail: SessionDetail
    entries: list[CallEntry[CallContext]]


class _Request(Struct):
    message_id: str
    call: Call
    entries: list[CallEntry[CallContext]]  # of `call` and of its separately billed iterations
    response_tool_ids: list[str]
    agent_key: AgentKey | None
    prompt: str
    agent_id: str | None = None  # assigned once all requests are known


class _FirstSighting(NamedTuple):
    request: _Request  # the earliest whose history contains the tool use
    message_index: int


class SessionBuilder:
    """Collects the exchanges of one session, in any order."""

    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._requests: dict[int, _Request] = {}  # by call key
        self._interned_prompts: dict[str, str] = {}
        # These are by tool id.
        self._tool_uses: dict[str, ToolUse] = {}
        self._sighting_counts: Counter[str] = Counter()
        self._first_sightings: dict[str, _FirstSighting] = {}

    def add_exchange(self, exchange: Exchange) -> None:
        call = build_call(exchange.usage, 0, exchange.time_ms, exchange.message_id)
        if len(call.message_id) < MIN_UNIQUE_MESSAGE_ID_LENGTH:
            call.message_id = qualify_message_id(call, self._session_id)
        call.key = compute_digest(f"request:{call.message_id}")
        known_request = self._requests.get(call.key)
        if known_request and (known_request.call.total_tokens or not call.total_tokens):
            return
        context = self._build_context(exchange)
        iteration_entries = extract_iteration_calls(context, call, exchange.usage.iterations or [])
        if has_zero_usage(call):
            call.clear_counters()
        else:  # a transcript has no message id for a compaction, and identifies it by its counters
            call.message_id += " " + compute_usage_fingerprint(call, self._session_id)
        messages = exchange.request_body.messages or []
        prompt = _extract_first_prompt(messages)
        prompt = self._interned_prompts.setdefault(prompt, prompt)
        request = self._requests[call.key] = _Request(
            message_id=exchange.message_id,
            call=call,
            entries=[CallEntry(context, call), *iteration_entries],
            response_tool_ids=[block["id"] for block in exchange.tool_use_blocks],
            agent_key=build_agent_key(exchange, prompt),
            prompt=prompt,
        )
        for block in exchange.tool_use_blocks:
            name = get_string(block, "name") or ""
            tool_use = parse_tool_use(MAIN_AGENT_ID, name, block.get("input"))
            self._tool_uses.setdefault(block["id"], tool_use)
        self._scan_history(request, messages)

    def _build_context(self, exchange: Exchange) -> CallContext:
        return CallContext(
            client=CLIENT_NAME,
            session_id=self._session_id,
            directory="",
            model=exchange.model,
            requested_model=exchange.request_body.model,
            speed=exchange.usage.speed,
            inference_region=exchange.usage.inference_geo,
            is_provisional=True,  # a transcript may have the same call under another key
        )

    def _scan_history(self, request: _Request, messages: list[Message]) -> None:
        for message_index, message in enumerate(messages):
            for block in message.content if isinstance(message.content, list) else ():
                if block.type == "tool_use" and (tool_id := block.id):
                    if tool_id not in self._tool_uses:
                        name, tool_input = block.name or "", decode_untyped_json(block.input)
                        self._tool_uses[tool_id] = parse_tool_use(MAIN_AGENT_ID, name, tool_input)
                    self._sighting_counts[tool_id] += 1
                    sighting = self._first_sightings.get(tool_id)
                    if sighting is None or request.call.time_ms < sighting.request.call.time_ms:
                        self._first_sightings[tool_id] = _FirstSighting(request, message_index)
                elif (use := self._tool_uses.get(block.tool_use_id or "")) and use.result is None:
                    content = decode_untyped_json(block.content)
                    use.result = parse_tool_result(use.name, bool(block.is_error), content)

    def build_session(self) -> LoggedSession:
        requests = sorted(self._requests.values(), key=attrgetter("call.time_ms"))
        first_prompts = _collect_first_prompts(requests)
        spawn_prompts = {tool_use.spawn_prompt for tool_use in self._tool_uses.values()}
        agent_ids = assign_agent_ids(first_prompts.keys(), spawn_prompts)
        detail = SessionDetail(self._session_id)
        for request in requests:
            if request.agent_key:
                request.agent_id = agent_ids[request.agent_key]
        for agent_key, prompt in first_prompts.items():
            agent = detail.ensure_agent(agent_ids[agent_key])
            agent.prompt = agent.prompt or prompt
        detail.requests = [
            LoggedRequest(request.message_id, request.agent_id) for request in requests
        ]
        self._assign_tool_uses(detail, requests)
        apply_tool_uses(detail, {tool_id: self._tool_uses[tool_id] for tool_id in detail.tool_uses})
        assign_agent_types(detail, agent_ids)
        entries = [entry for request in requests for entry in _label_entries(detail, request)]
        return LoggedSession(detail, entries)

    def _assign_tool_uses(self, detail: SessionDetail, requests: list[_Request]) -> None:
        """Give each tool use to the call that made it, and add it to `detail` in time order.

        A proxy may omit the content of a response. Its tool uses are then those that first appear
        in the history of the same agent's next request.
        """
        new_tool_ids_by_call_key: dict[int, list[str]] = {}
        sightings = self._first_sightings
        for tool_id in sorted(sightings, key=lambda tool_id: sightings[tool_id].message_index):
            call_key = sightings[tool_id].request.call.key
            new_tool_ids_by_call_key.setdefault(call_key, []).append(tool_id)
        last_calls_by_agent: dict[str | None, Call] = {}
        for request in requests:
            previous_call = last_calls_by_agent.get(request.agent_id, request.call)
            for tool_id in new_tool_ids_by_call_key.get(request.call.key, ()):
                self._assign_tool_use(detail, tool_id, previous_call, request)
            for tool_id in request.response_tool_ids:
                self._assign_tool_use(detail, tool_id, request.call, request)
            last_calls_by_agent[request.agent_id] = request.call

    def _assign_tool_use(
        self, detail: SessionDetail, tool_id: str, call: Call, request: _Request
    ) -> None:
        """Give `tool_id`, which appears in `request`, to `call` unless another call has it."""
        if tool_id in detail.tool_uses:
            return
        tool_use = self._tool_uses[tool_id]
        tool_use.agent_id = request.agent_id or MAIN_AGENT_ID
        call.tool_names[tool_id] = tool_use.name
        if tool_use.is_error:
            call.failed_tool_ids = tuple(sorted([*call.failed_tool_ids, tool_id]))
        sighting = self._first_sightings.get(tool_id)
        detail.tool_uses[tool_id] = LoggedToolUse(
            id=tool_id,
            name=tool_use.name,
            first_request_id=(sighting.request if sighting else request).message_id,
            sighting_count=self._sighting_counts.get(tool_id, 1),
        )


def _extract_first_prompt(messages: list[Message]) -> str:
    content = next((message.content for message in messages if message.role == "user"), None)
    if isinstance(content, list):
        return extract_prompt([{"text": decode_untyped_json(block.text)} for block in content])
    return extract_prompt(content)


def _collect_first_prompts(requests: list[_Request]) -> dict[AgentKey, str]:
    prompts: dict[AgentKey, str] = {}
    for request in requests:
        if request.agent_key:
            prompts.setdefault(request.agent_key, request.prompt)
    return prompts


def _label_entries(detail: SessionDetail, request: _Request) -> list[CallEntry[CallContext]]:
    """Return the entries of `request`, with its agent in their contexts."""
    agent_type = detail.agents[request.agent_id].type if request.agent_id else SIDE_CALL
    agent_id = request.agent_id or SIDE_CALL
    is_subagent = request.agent_id not in (None, MAIN_AGENT_ID)
    entries = []
    for entry in request.entries:
        agent = entry.context.agent
        if is_subagent and agent is AgentKind.MAIN:
            agent = AgentKind.SUBAGENT
        context = replace(entry.context, agent=agent, agent_type=agent_type, agent_id=agent_id)
        entries.append(CallEntry(context, entry.call))
    return entries
