"""The parser state of a rollout: its thread, its current turn and the context of its calls."""

import os
from collections.abc import Iterable
from datetime import datetime

from msgspec import field
from msgspec.structs import replace

from gitmeter.clients.codex.layout import CLIENT_NAME
from gitmeter.clients.codex.replay import ReplayTracker
from gitmeter.clients.codex.schema import Payload, Usage
from gitmeter.clients.codex.threads import get_agent_type, resolve_session_id
from gitmeter.clients.jsonl.parser import ParserState
from gitmeter.clients.jsonl.records import convert_to_epoch_ms
from gitmeter.model.agents import AgentKind
from gitmeter.model.calls import Call, CallContext, CallEntry, RecordedRepository


class RolloutState(ParserState):
    path: bytes = b""  # a path need not be valid UTF-8
    context: CallContext = CallContext(client=CLIENT_NAME, session_id="", directory="")
    initial_context: CallContext | None = None  # from the thread's own `session_meta` line
    thread_id: str = ""
    forked_from_id: str | None = None
    replay: ReplayTracker = field(default_factory=ReplayTracker)
    retractions: list[CallEntry[CallContext]] = field(default_factory=list)
    web_search_count: int = 0  # in the whole rollout; it numbers those that have no id
    has_model_output: bool = False  # in this thread, apart from inherited turns
    cumulative_usage: Usage | None = None  # from the latest `token_count` event
    last_call_key: int | None = None
    # These describe the current turn.
    turn_id: str = ""
    has_usage_records: bool = False
    has_run_script: bool = False

    def list_entries(self) -> Iterable[CallEntry[CallContext]]:
        return [*self.entries.values(), *self.retractions]

    def can_be_rebuilt(self) -> bool:
        return self.context.agent is AgentKind.MAIN  # a sub-agent's session can be in another file

    def prune_for_checkpoint(self) -> None:
        super().prune_for_checkpoint()
        self.retractions = []

    def get_last_call(self) -> Call | None:
        entry = None if self.last_call_key is None else self.entries.get(self.last_call_key)
        return entry.call if entry else None

    def start_thread(self, metadata: Payload, timestamp: datetime | None) -> None:
        agent_type, git = get_agent_type(metadata), metadata.git
        self.thread_id = metadata.id or ""
        self.forked_from_id = metadata.forked_from_id
        self.context = self.initial_context = CallContext(
            client=CLIENT_NAME,
            session_id=resolve_session_id(metadata, os.fsdecode(self.path)),
            directory=metadata.cwd or "",
            agent=AgentKind.SUBAGENT if agent_type else AgentKind.MAIN,
            agent_type=agent_type,
            agent_id=metadata.id if agent_type else None,
            initial_branch=git.branch if git else None,
            initial_branch_ms=convert_to_epoch_ms(timestamp) if timestamp else None,
            recorded_repository=RecordedRepository(git.repository_url, git.commit_hash)
            if git
            else None,
        )

    def enter_directory(self, directory: str) -> None:
        initial = self.initial_context
        branch_ms = (
            initial.initial_branch_ms if initial and initial.directory == directory else None
        )
        self.context = replace(self.context, directory=directory, initial_branch_ms=branch_ms)

    def start_turn(self, turn_id: str | None, started_at: float | None = None) -> None:
        """Make `turn_id` the current turn, unless it is missing or already current."""
        if turn_id and turn_id != self.turn_id:
            self.turn_id = turn_id
            self.replay.start_turn(turn_id, started_at)
            self.has_usage_records = self.has_run_script = False


def create_rollout_state(path: str) -> RolloutState:
    return RolloutState(path=os.fsencode(path))
