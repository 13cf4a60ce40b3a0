"""A simple model of attribution: it replays a list of events, and keeps a value for each call.

A head is one lifetime of a branch, whatever its names, or one stay on a detached HEAD.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

TICKET_PATTERN = "[A-Z]+-[0-9]+"
MAIN_HEAD = 0


@dataclass(frozen=True)
class Value:
    task: str | None = None
    ticket: str | None = None
    reason: str | None = "no-binding"
    source: str | None = None


def build_value(task, ticket, source):
    return Value(task, ticket, None if task else "declared-none", source)


@dataclass(frozen=True)
class Call:
    name: str
    time_ms: int
    head: int
    branch: str | None
    session: str
    model: str


@dataclass(frozen=True)
class Declare:
    time_ms: int
    task: str | None
    ticket: str | None
    head: int | None  # None for --session
    is_detached: bool
    session: str | None


@dataclass(frozen=True)
class Amend:
    task: str
    ticket: str | None
    head: int


@dataclass(frozen=True)
class Reassign:
    filters: dict
    task: str | None
    ticket: str | None


@dataclass(frozen=True)
class Inherit:
    detached_head: int
    head: int


@dataclass(frozen=True)
class SetPattern:
    is_enabled: bool


ACTION_TYPES = (Declare, Amend, Reassign)


@dataclass
class Declaration:
    task: str | None
    ticket: str | None


@dataclass
class State:
    calls: list = field(default_factory=list)
    declarations: list = field(default_factory=list)
    bindings: dict = field(default_factory=lambda: defaultdict(list))  # by head or session id
    moved_values: dict = field(default_factory=dict)
    has_pattern: bool = False

    def find_declaration(self, key, time_ms=float("inf")):
        covering = [declaration for start, declaration in self.bindings[key] if start <= time_ms]
        return covering[-1] if covering else None

    def find_pattern_ticket(self, branch):
        match = self.has_pattern and re.search(TICKET_PATTERN, branch or "")
        return match[0] if match else None

    def get_value(self, call):
        if call in self.moved_values:
            return self.moved_values[call]
        for source, key in (("session", call.session), ("branch", call.head)):
            if declaration := self.find_declaration(key, call.time_ms):
                return build_value(declaration.task, declaration.ticket, source)
        if ticket := self.find_pattern_ticket(call.branch):
            return build_value(call.branch, ticket, "pattern")
        return Value()

    def select_calls(self, filters):
        return [call for call in self.calls if matches_filters(filters, self.get_value(call), call)]

    def apply_event(self, event):
        match event:
            case Call():
                self.calls.append(event)
            case SetPattern():
                self.has_pattern = event.is_enabled
            case Inherit():
                if declaration := self.find_declaration(event.detached_head):
                    self.bindings[event.head].append((0, declaration))
            case Declare():
                self._apply_declaration(event)
            case Amend():
                declaration = self.find_declaration(event.head)
                declaration.task, declaration.ticket = event.task, event.ticket
            case Reassign():
                self._apply_reassignment(event)

    def _apply_declaration(self, event):
        declaration = Declaration(event.task, event.ticket)
        self.declarations.append(declaration)
        if event.session:
            start_ms = 0 if event.head is None else event.time_ms
            self.bindings[event.session].append((start_ms, declaration))
        if event.head is None:
            return
        is_first = event.head != MAIN_HEAD and not self.bindings[event.head]
        if is_first or not event.session:
            start_ms = 0 if is_first and not event.is_detached else event.time_ms
            self.bindings[event.head].append((start_ms, declaration))

    def _apply_reassignment(self, event):
        is_ticket_only = event.ticket and not event.task
        for call in self.select_calls(event.filters):
            value = self.get_value(call)
            self.moved_values[call] = (
                Value(value.task, event.ticket, value.reason, "reassigned")
                if is_ticket_only
                else build_value(event.task, event.ticket, "reassigned")
            )
        if event.filters.keys() <= {"task", "ticket"}:
            for declaration in self.declarations:
                if matches_filters(event.filters, declaration, None):
                    declaration.task = declaration.task if is_ticket_only else event.task
                    declaration.ticket = event.ticket


def matches_filters(filters, value, call):
    conditions = {
        "task": lambda task: value.task == task,
        "ticket": lambda ticket: (value.ticket or "").lower() == ticket.lower(),
        "unattributed": lambda _: value.task is None,
        "session": lambda session: call.session == session,
        "branch": lambda branch: call.branch == branch,
        "model": lambda model: call.model == model,
        "since": lambda time_ms: call.time_ms >= time_ms,
        "until": lambda time_ms: call.time_ms < time_ms,
    }
    return all(conditions[name](argument) for name, argument in filters.items())


def replay_events(events):
    state = State()
    for event in events:
        state.apply_event(event)
    return state
