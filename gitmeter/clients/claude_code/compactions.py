"""The parser of a session's calls.jsonl.record, the only file that itemizes its compactions."""

from datetime import datetime

from msgspec import Struct, field

from gitmeter.clients.anthropic_api.usage import (
    Usage,
    build_call,
    compute_usage_fingerprint,
    extract_iteration_calls,
    has_zero_usage,
)
from gitmeter.clients.claude_code.layout import CLIENT_NAME
from gitmeter.clients.jsonl.parser import JsonlFormat, ParserState
from gitmeter.clients.jsonl.records import OptionalName, Record, convert_to_epoch_ms
from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import CallContext

MAX_PARENT_DISTANCE = 64  # in lines, when following a response back to its request


class LoggedMessage(Record, rename="camel"):
    model: OptionalName = None
    request_id: OptionalName = None
    usage: Usage | None = None


class Attachment(Record):
    request: LoggedMessage | None = field(default=None, name="sent")
    response: LoggedMessage | None = field(default=None, name="came")


class CallLogLine(Record, rename="camel"):
    parent_uuid: OptionalName = None
    uuid: OptionalName = None
    attachment: Attachment | None = None
    timestamp: datetime | None = None
    cwd: OptionalName = None
    session_id: OptionalName = None
    git_branch: OptionalName = None


class LineModel(Struct, gc=False):
    """The model of the request that the line with `uuid` belongs to."""

    uuid: str | None
    model: str | None


class CallLogState(ParserState):
    line_models: list[LineModel] = field(default_factory=list)  # a response names no model


def parse_call_log_lines(state: CallLogState, lines: list[CallLogLine]) -> None:
    for line in lines:
        attachment = line.attachment or Attachment()
        if attachment.request:
            model = attachment.request.model
        else:
            model = _find_parent_model(state, line.parent_uuid)
        del state.line_models[:-MAX_PARENT_DISTANCE]
        state.line_models.append(LineModel(line.uuid, model))
        if attachment.response:
            _add_compaction(state, line, attachment.response, model)


def _find_parent_model(state: CallLogState, parent_uuid: str | None) -> str | None:
    """Return the model of the line with `parent_uuid`, or else that of the latest line."""
    for line_model in reversed(state.line_models):
        if line_model.uuid == parent_uuid:
            return line_model.model
    return state.line_models[-1].model if state.line_models else None


def _add_compaction(
    state: CallLogState, line: CallLogLine, response: LoggedMessage, model: str | None
) -> None:
    usage = response.usage
    if usage is None or line.timestamp is None:
        return
    key = compute_digest(f"compaction:{response.request_id or line.uuid}")
    call = build_call(usage, key, convert_to_epoch_ms(line.timestamp), message_id="")
    if has_zero_usage(call):
        call.clear_counters()
    context = CallContext(
        client=CLIENT_NAME,
        session_id=line.session_id or "",
        directory=line.cwd or "",
        branch=line.git_branch,
        model=model,
        agent=AgentKind.COMPACTION,
        speed=usage.speed,
        inference_region=usage.inference_geo,
    )
    call.message_id = compute_usage_fingerprint(call, context.session_id)
    for entry in extract_iteration_calls(context, call, usage.iterations or []):
        state.add_call(entry.context, entry.call)
    state.add_call(context, call)


CALL_LOG_FORMAT = JsonlFormat(CallLogLine, lambda _path: CallLogState(), parse_call_log_lines)
