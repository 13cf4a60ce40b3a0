"""Random histories of declarations, reassignments, undos and git operations, against a model."""

import json

from hypothesis import given, note
from hypothesis import strategies as st

from tests.support import attribution_model as model
from tests.support.attribution_model import Value
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)
from tests.support.transcripts import SESSION_1, SESSION_2, SESSION_3, format_timestamp

SESSIONS = (SESSION_1, SESSION_2, SESSION_3)
MODELS = ("claude-opus-4-8", "claude-haiku-4-5")
TASKS = ("login", "search", "chores")
TICKETS = (None, "A-1", "B-2")
BRANCHES = ("feat", "fix", "A-1-form", "C-3")
FILTER_NAMES = ("task", "ticket", "unattributed", "session", "branch", "model", "since", "until")
MAX_CALL_COUNT = 30  # each takes a bit of the output count
STEP_COUNT = 60
STEP_WEIGHTS = {
    "make_call": 12,
    "write_late_calls": 1,
    "declare_task": 6,
    "amend_task": 2,
    "reassign_calls": 6,
    "undo_action": 3,
    "create_branch": 3,
    "switch_branch": 2,
    "rename_branch": 2,
    "delete_branch": 1,
    "detach_head": 1,
    "toggle_pattern": 1,
    "check_report": 1,
}


class History:
    """Each step acts on a real clone, and appends the model's event to `events`."""

    def __init__(self, sandbox, random):
        self.sandbox, self.random = sandbox, random
        self.path = create_measured_repository(sandbox)
        self.events = []
        self.late_records = {}  # by call
        self.heads = {"main": model.MAIN_HEAD}  # by branch name
        self.used_names = set()
        self.head_count = 1
        self.head, self.branch = model.MAIN_HEAD, "main"

    @property
    def state(self):
        return model.replay_events(self.events)

    def list_visible_calls(self, calls):
        return [call for call in calls if call not in self.late_records]

    def make_call(self):
        call_count = len(self.state.calls)
        if call_count == MAX_CALL_COUNT:
            return
        session, model_name = self.random.choice(SESSIONS), self.random.choice(MODELS)
        time_ms = self.sandbox.get_time_ms()
        call = model.Call(f"c{call_count}", time_ms, self.head, self.branch, session, model_name)
        record = self.sandbox.build_call(
            self.path,
            call.name,
            time_ms=time_ms,
            session=session,
            model=model_name,
            branch=self.branch or "HEAD",
        )
        self.events.append(call)
        if self.random.random() < 0.25:
            self.late_records[call] = record
        else:
            self.sandbox.append_record(record, session)

    def write_late_calls(self):
        for call, record in self.late_records.items():
            self.sandbox.append_record(record, call.session)
        self.late_records.clear()

    def declare_task(self):
        task, ticket = self.random.choice((*TASKS, None)), None
        scope = self.random.choice(("terminal", "terminal", "in session", "whole session"))
        session = None if scope == "terminal" else self.random.choice(SESSIONS)
        head = None if scope == "whole session" else self.head
        state = self.state
        current = state.find_declaration(session) or state.find_declaration(head)
        if current and current.task == task:
            return  # a repeated name has rules of its own
        args = [task] if task else ["--none"]
        if task:
            ticket = self.random.choice(TICKETS[1:] if head is None else TICKETS)
            args += ["--ticket", ticket] if ticket else []
            ticket = ticket or state.find_pattern_ticket(self.branch)
        args += ["--session", session] if head is None else []
        env = {"CLAUDE_CODE_SESSION_ID": session} if scope == "in session" else None
        time_ms = self.sandbox.get_time_ms()
        event = model.Declare(time_ms, task, ticket, head, self.branch is None, session)
        self.run_action(["task", *args], [*self.events, event], env)

    def amend_task(self):
        task, ticket = self.random.choice(TASKS), self.random.choice(TICKETS[1:])
        current = self.state.find_declaration(self.head)
        if current and (current.task, current.ticket) != (task, ticket):
            event = model.Amend(task, ticket, self.head)
            self.run_action(["task", task, "--ticket", ticket, "--amend"], [*self.events, event])

    def undo_action(self):
        indexes = [i for i, e in enumerate(self.events) if isinstance(e, model.ACTION_TYPES)]
        if indexes:
            self.run_action(["undo"], self.events[: indexes[-1]] + self.events[indexes[-1] + 1 :])
        else:
            self.sandbox.run_cli_expecting_error("undo")

    def run_action(self, args, events, env=None):
        """Run `task` or `undo`, and assert that it reports the calls whose task it changes."""
        note(args)
        before, after = self.state, model.replay_events(events)
        expected = {
            call.name
            for call in self.list_visible_calls(before.calls)
            if vars(before.get_value(call)) | {"source": ""}
            != vars(after.get_value(call)) | {"source": ""}
        }
        totals = self.sandbox.run_json(*args, env=env)["totals"]
        assert self.sandbox.calls.decode_names(totals) == expected
        self.events = events

    def reassign_calls(self):
        state = self.state
        calls = self.list_visible_calls(state.calls)
        if not calls:
            return
        filters, args = self.draw_filters(state, calls)
        task, ticket = self.random.choice(
            [
                (self.random.choice(TASKS), self.random.choice(TICKETS[1:])),
                (None, "B-2"),
                (None, None),
            ]
        )
        args += ["--to", task] if task else []
        args += ["--to-ticket", ticket] if ticket else ["--to-none"]
        note(args)
        expected = {call.name for call in self.list_visible_calls(state.select_calls(filters))}
        result = self.sandbox.run_cli_unchecked("reassign", *args, "--json")
        assert result.exit_code == (0 if expected else 1), result
        if expected:
            assert self.sandbox.calls.decode_names(json.loads(result.stdout)["totals"]) == expected
            self.events.append(model.Reassign(filters, task, ticket))

    def draw_filters(self, state, calls):
        """Return filters that mostly match a call, as a dictionary and as arguments."""
        call = self.random.choice(calls)
        value, second_ms = state.get_value(call), call.time_ms // 1000 * 1000
        arguments = {
            "task": value.task or TASKS[0],
            "ticket": (value.ticket or TICKETS[1]).lower(),
            "unattributed": True,
            "session": call.session,
            "branch": call.branch or "main",
            "model": call.model,
            "since": second_ms,
            "until": second_ms + 1000,
        }
        names = self.random.sample(FILTER_NAMES, self.random.choice((1, 1, 2, 3)))
        args = []
        for name in names:
            argument = arguments[name]
            if name in ("since", "until"):
                argument = format_timestamp(argument)[:19]
            args += [f"--{name}"] if argument is True else [f"--{name}", argument]
        return {name: arguments[name] for name in names}, args

    def draw_unused_name(self):
        names = [name for name in BRANCHES if name not in self.heads]
        name = self.random.choice(names) if names else None
        if name in self.used_names:  # git keeps no trace of a lifetime between two ingests
            self.sandbox.run_cli("ingest")
            self.sandbox.advance_clock()
        self.used_names.add(name)
        return name

    def create_head(self, branch):
        self.head, self.branch = self.head_count, branch
        self.head_count += 1

    def create_branch(self):
        if name := self.draw_unused_name():
            self.sandbox.run_git("switch", "-c", name)
            if self.branch is None:
                self.events.append(model.Inherit(self.head, self.head_count))
            self.create_head(name)
            self.heads[name] = self.head

    def switch_branch(self):
        self.branch = self.random.choice(sorted(self.heads))
        self.head = self.heads[self.branch]
        self.sandbox.run_git("switch", self.branch)

    def rename_branch(self):
        if self.branch not in (None, "main") and (name := self.draw_unused_name()):
            self.sandbox.run_git("branch", "-m", name)
            self.heads[name] = self.heads.pop(self.branch)
            self.branch = name

    def delete_branch(self):
        if names := sorted(self.heads.keys() - {"main", self.branch}):
            name = self.random.choice(names)
            self.sandbox.run_git("branch", "-D", name)
            del self.heads[name]

    def detach_head(self):
        if self.branch:
            self.sandbox.run_git("switch", "--detach")
            self.create_head(None)

    def toggle_pattern(self):
        is_enabled = not self.state.has_pattern
        self.sandbox.run_git("config", "meter.ticketPattern", model.TICKET_PATTERN * is_enabled)
        self.events.append(model.SetPattern(is_enabled))

    def check_report(self):
        state = self.state
        expected = {
            call.name: state.get_value(call) for call in self.list_visible_calls(state.calls)
        }
        assert self.read_values() == expected
        task, ticket = self.random.choice(TASKS), self.random.choice(TICKETS[1:])
        for axis, argument in (("task", task), ("ticket", ticket)):  # these are indexed reads
            matches = {
                n: value for n, value in expected.items() if getattr(value, axis) == argument
            }
            assert self.read_values(f"--{axis}", argument) == matches

    def read_values(self, *args):
        rows = self.sandbox.run_json("report", "--by", "task,ticket,source", *args)["rows"]
        return {
            name: Value(row["task"], row["ticket"], row["reason"], row["source"])
            for row in rows
            for name in self.sandbox.calls.decode_names(row)
        }


@SANDBOX_SETTINGS
@given(random=st.randoms(use_true_random=True))
def test_attribution_agrees_with_model(sandbox, random):
    history = History(create_example_sandbox(sandbox), random)
    steps = random.choices(list(STEP_WEIGHTS), list(STEP_WEIGHTS.values()), k=STEP_COUNT)
    for step in [*steps, "write_late_calls", "check_report"]:
        history.sandbox.advance_clock()
        getattr(history, step)()
        note(f"{step}: on {history.branch}, {history.events[-1:]}")
