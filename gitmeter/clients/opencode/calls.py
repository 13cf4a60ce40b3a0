"""The calls in OpenCode's messages."""

from collections.abc import Mapping

from msgspec.structs import replace

from gitmeter.clients.opencode.database import Database
from gitmeter.clients.opencode.layout import CLIENT_NAME
from gitmeter.clients.opencode.rows import (
    MessageRow,
    RowSelection,
    read_messages,
    read_parts,
)
from gitmeter.clients.opencode.schema import CacheTokens, Part
from gitmeter.clients.opencode.sessions import SessionIndex
from gitmeter.clients.opencode.tool_heads import ToolHeads, read_tool_heads
from gitmeter.core.hashing import compute_digest
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, CallEntry

_UNKNOWN_CACHE_TOKENS = CacheTokens()


class CallCollector:
    """Collects the calls that were made up to `latest_ms`, and notes the rows that may change."""

    def __init__(
        self, database: Database, latest_ms: int, previous_keys: Mapping[int, int] | None = None
    ) -> None:
        """`previous_keys` is the `partial_keys` of the previous read."""
        self._previous_keys = previous_keys or {}
        self._database = database
        self._latest_ms = latest_ms
        self._sessions = SessionIndex(database)
        self._contexts: dict[object, CallContext] = {}
        self.entries: list[CallEntry[CallContext]] = []
        self.unfinished_rowids: list[int] = []
        self.partial_keys: dict[int, int] = {}  # of the unfinished rows that have counts
        self.deferred_rowids: list[int] = []  # of the calls after `latest_ms`
        self.malformed_row_count = 0

    def collect_calls(self, selection: RowSelection) -> None:
        calls_by_rowid: dict[int, Call] = {}
        rowids_by_hex_id: dict[str, int] = {}
        with read_tool_heads(self._database, selection) as head_chunks:
            for row in read_messages(self._database, self._sessions, selection):
                if row is None:
                    self.malformed_row_count += 1
                elif row.role == "assistant" and (call := self._add_call(row)):
                    calls_by_rowid[row.rowid] = call
                    rowids_by_hex_id[row.hex_id] = row.rowid
                    for part in row.message.content or ():
                        _add_tool_use(call, part)
            for heads in head_chunks:
                self._add_tool_heads(heads, rowids_by_hex_id, calls_by_rowid)

    def _add_tool_heads(
        self, heads: ToolHeads, rowids_by_hex_id: dict[str, int], calls_by_rowid: dict[int, Call]
    ) -> None:
        """Add the tool uses that `heads` show to have succeeded, and decode the other parts."""
        undecided_rowids = []
        for hex_id, name, tool_id in heads:
            if (rowid := rowids_by_hex_id.get(hex_id)) is None:
                continue
            if name:
                calls_by_rowid[rowid].tool_names[tool_id] = name
            else:
                undecided_rowids.append(rowid)
        selection = RowSelection("message", undecided_rowids)
        for rowid, part in read_parts(self._database, selection, "tool"):
            _add_tool_use(calls_by_rowid[rowid], part)

    def _add_call(self, row: MessageRow) -> Call | None:
        if row.time_ms > self._latest_ms:
            self.deferred_rowids.append(row.rowid)
            return None
        message = row.message
        model = message.model_id or (message.model and message.model.id) or None
        call = _build_call(row, model)
        if call is None or message.time is None or message.time.completed is None:
            self.unfinished_rowids.append(row.rowid)
            if call:
                self.partial_keys[row.rowid] = call.key
        is_copy = row.is_copy
        if call is None or (is_copy and row.session.is_fork_of_subagent):
            return None
        directory = (message.path and message.path.cwd) or row.session.directory
        agent_name = message.agent or message.mode
        context_key = row.session.id, directory, model, agent_name, is_copy
        if (context := self._contexts.get(context_key)) is None:
            context = self._contexts[context_key] = _build_context(row, directory, model)
        if (previous_key := self._previous_keys.get(row.rowid, call.key)) != call.key:
            # The key includes the counts, so the updated call would not replace the stored one.
            retraction_context = replace(context, is_retraction=True)
            self.entries.append(CallEntry(retraction_context, replace(call, key=previous_key)))
        self.entries.append(CallEntry(context, call))
        return call


def _build_context(row: MessageRow, directory: str, model: str | None) -> CallContext:
    session, agent_name = row.session, row.message.agent or row.message.mode
    agent = AgentKind.SUBAGENT if session.parent_id else AgentKind.MAIN
    if agent_name == "compaction":
        agent = AgentKind.COMPACTION
    return CallContext(
        client=CLIENT_NAME,
        session_id=session.root_id,
        directory=directory,
        model=model,
        agent=agent,
        agent_id=session.id if session.parent_id else None,
        agent_type=agent_name if agent is AgentKind.SUBAGENT else None,
        is_provisional=row.is_copy,
    )


def _build_call(row: MessageRow, model: str | None) -> Call | None:
    """Return None while all counts are zero, as they are until the reply has arrived.

    A fork gives its copies new ids, so the key is what they share: the time, model and counts.
    Sub-agents are not copied, and may start in the same millisecond, so their key is their id.
    """
    if (tokens := row.message.tokens) is None:
        return None
    cache = tokens.cache or _UNKNOWN_CACHE_TOKENS
    output = tokens.output if tokens.output is None else tokens.output + (tokens.reasoning or 0)
    if not (tokens.input or output or cache.read or cache.write):
        return None
    if row.session.parent_id and row.hex_id:
        identity = row.hex_id.lower()
    else:
        identity = f"{row.time_ms}:{model}:{tokens.input}:{output}:{cache.read}:{cache.write}"
    key = compute_digest(f"{CLIENT_NAME}:{identity}")
    return Call(key, row.time_ms, tokens.input, output, cache.read, cache.write)


def _add_tool_use(call: Call, part: Part) -> None:
    if (
        part.type == "tool"
        and (name := part.tool or part.name)
        and (tool_id := part.call_id or part.id)
    ):
        call.tool_names[tool_id] = name
        if part.has_failed:
            call.failed_tool_ids = tuple(sorted({*call.failed_tool_ids, tool_id}))
