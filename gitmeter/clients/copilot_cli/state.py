"""The parser state of a session's events."""

from msgspec import Struct, field
from msgspec.structs import replace

from gitmeter.clients.copilot_cli.layout import CLIENT_NAME, get_session_name
from gitmeter.clients.copilot_cli.schema import Usage
from gitmeter.clients.jsonl.parser import ParserState
from gitmeter.core.escaping import escape_control_characters
from gitmeter.core.hashing import compute_digest
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext
from gitmeter.model.sessions import MAIN_AGENT_ID


class RunningTotal(Struct, gc=False):
    call_count: int = 0
    input: int = 0  # excludes cache reads and writes
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def add_call(self, call: Call) -> None:
        self.call_count += 1
        self.input += call.input or 0
        self.output += call.output or 0
        self.cache_read += call.cache_read or 0
        self.cache_write += call.cache_write or 0


class Reply(Struct, gc=False):
    """A model's reply without a usage record. Its call has tool uses, but no counts yet."""

    agent_id: str | None
    model: str | None
    api_call_id: str | None
    call: Call


class Run(Struct):
    """The events since the previous shutdown, which the next running total will add."""

    start_ms: int = MAX_TIMESTAMP
    worktree_roots: list[str] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    recorded_totals: dict[str, RunningTotal] = field(default_factory=dict)  # by model


class EventState(ParserState):
    context: CallContext = CallContext(client=CLIENT_NAME, session_id="", directory="")
    start_ms: int = -MAX_TIMESTAMP  # older events were copied by a fork
    worktree_root: str = ""
    has_usage_records: bool = False  # since the client last started or resumed the session
    agent_types: dict[str, str | None] = field(default_factory=dict)  # by agent id
    agent_directories: dict[str, str] = field(default_factory=dict)  # if not the session's
    last_call_keys: dict[str, int] = field(default_factory=dict)  # by agent id
    run: Run = field(default_factory=Run)
    # As of the previous shutdown: by model, and by agent id and model.
    totals: dict[str, RunningTotal] = field(default_factory=dict)
    agent_totals: dict[str, dict[str, RunningTotal]] = field(default_factory=dict)

    def build_context(self, agent_id: str | None, model: str | None, time_ms: int) -> CallContext:
        context = self.context
        if model and model != context.model:
            context = replace(context, model=model)
            if agent_id is None:
                self.context = context
        if agent_id:
            context = replace(
                context,
                agent=AgentKind.SUBAGENT,
                agent_id=agent_id,
                agent_type=self.agent_types.get(agent_id),
                directory=self.agent_directories.get(agent_id, context.directory),
            )
        return replace(context, is_provisional=True) if time_ms < self.start_ms else context

    def get_last_call(self, agent_id: str | None) -> Call | None:
        entry = self.entries.get(self.last_call_keys.get(agent_id or MAIN_AGENT_ID, 0))
        return entry.call if entry else None


def create_event_state(path: str) -> EventState:
    session_id = escape_control_characters(get_session_name(path))
    return EventState(context=CallContext(client=CLIENT_NAME, session_id=session_id, directory=""))


def build_call(event_id: str, time_ms: int, usage: Usage) -> Call:
    """A fork preserves `event_id`, so it is the key."""
    return Call(
        compute_digest(f"{CLIENT_NAME}:{event_id}"),
        time_ms,
        usage.uncached_input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
    )
