"""The status line beside `ccusage statusline`, and the hooks with budgets set."""

import json
import sys
import time
from dataclasses import dataclass
from functools import partial

from benchmarks.generators.claude_code import CLAUDE_CODE
from benchmarks.generators.history import HistoryShape
from benchmarks.generators.shapes import HEAVY, SMALL, TENFOLD
from benchmarks.harness.history import MeasuredHistory, create_measured_history
from benchmarks.harness.hooks import (
    PROMPT_EVENT,
    time_bare_python,
    time_hook,
    wait_for_background_ingest,
)
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.sandbox import Sandbox
from benchmarks.harness.scenario import Scenario, ScenarioContext

BARE_PYTHON_TARGETS = (3,)
VISIBILITY_LIMIT = Baseline("3 seconds", 3.0)
REFRESH_INTERVAL_SECONDS = 1  # as installed
MAX_REFRESH_COUNT = 60
CALLS_PER_TURN = 20  # enough to change a figure in cents
BUDGET_ARGUMENTS = (["--stop"], ["--ticket", "ABC-0"], ["--period", "month"])


@dataclass(frozen=True)
class StatusLineBenchmark:
    shape: HistoryShape
    ccusage_run_count: int = 3

    def __call__(self, context: ScenarioContext) -> None:
        history = create_measured_history(context, CLAUDE_CODE, self.shape)
        sandbox = context.sandbox
        sandbox.run_cli("on", "--statusline")
        sandbox.run_cli("ingest")
        for arguments in BUDGET_ARGUMENTS:
            sandbox.run_cli("budget", "1000000", *arguments)
        session = RunningSession(history)
        session.time_visibility()  # fills the cache

        bare_python = time_bare_python(sandbox)
        seconds = sandbox.time_command(session.command, 31, stdin=session.payload)
        print_result("status line, idle", seconds, bare_python, BARE_PYTHON_TARGETS)
        seconds = sandbox.time_command(session.command, 9, session.append_turn, session.payload)
        print_result("status line, transcript changed", seconds, bare_python, BARE_PYTHON_TARGETS)
        ccusage_command = [context.ccusage_path, "statusline", "--offline"]
        ccusage_seconds = sandbox.time_command(
            ccusage_command, self.ccusage_run_count, session.append_turn, session.payload
        )
        print_result("ccusage statusline, transcript changed", ccusage_seconds, bare_python)
        print_result("a turn's cost shows", session.time_visibility(), VISIBILITY_LIMIT, (1,))

        time_session_hook = partial(time_hook, sandbox, **session.hook_fields)
        seconds = time_session_hook(PROMPT_EVENT, 31, prompt="Fix the tests.")
        print_result("hook: ordinary prompt, 3 budgets", seconds, bare_python, BARE_PYTHON_TARGETS)
        print_result("hook: tool batch, new calls", session.time_tool_batch())
        print_result("statusline in a shell prompt", sandbox.time_cli("statusline"), bare_python)
        print_result("budget --check", sandbox.time_cli("budget", "--check", run_count=3))


class RunningSession:
    """The session with the largest transcript, which goes on making calls."""

    def __init__(self, history: MeasuredHistory):
        self._history = history
        self._sandbox = history.sandbox
        transcript_paths = history.directory.glob("projects/*/*.jsonl")
        self._path = max(transcript_paths, key=lambda path: path.stat().st_size)
        self._settings = _read_settings(self._sandbox)
        self.command = ["sh", "-c", self._settings["statusLine"]["command"]]
        self.hook_fields = {"session_id": self._path.stem, "transcript_path": str(self._path)}
        directory = str(self._sandbox.worktree)
        self._fields = self.hook_fields | {
            "cwd": directory,
            "workspace": {"current_dir": directory, "project_dir": directory},
            "model": {"id": "claude-opus-4-8", "display_name": "Opus 4.8"},
        }
        self.payload = json.dumps(self._fields)

    def append_turn(self) -> None:
        wait_for_background_ingest()
        history = self._history
        for _ in range(CALLS_PER_TURN):
            history.client.append_call(history.generator, self._path, history.start_ms)

    def time_visibility(self) -> float:
        """Return the seconds from a turn's end until a timed run prints another figure."""
        self._read_line()
        wait_for_background_ingest()
        previous_line = self._read_line()
        self.append_turn()
        start_time = time.perf_counter()
        for _ in range(MAX_REFRESH_COUNT):
            if self._read_line() != previous_line:
                return time.perf_counter() - start_time
            time.sleep(REFRESH_INTERVAL_SECONDS)
        sys.exit(f"The status line still shows {previous_line!r} after {CALLS_PER_TURN} calls.")

    def time_tool_batch(self) -> float:
        command = self._settings["hooks"]["PostToolBatch"][0]["hooks"][0]["command"]
        payload = json.dumps(self._fields | {"hook_event_name": "PostToolBatch"})
        return self._sandbox.time_command(["sh", "-c", command], 5, self.append_turn, payload)

    def _read_line(self) -> str:
        return self._sandbox.run_command(self.command, self.payload)


def _read_settings(sandbox: Sandbox) -> dict:
    return json.loads((sandbox.worktree / ".claude/settings.local.json").read_text())


SCENARIOS = [
    Scenario("status-small", "The status line and budgets on small", StatusLineBenchmark(SMALL)),
    Scenario("status-heavy", "The status line and budgets on heavy", StatusLineBenchmark(HEAVY)),
    Scenario(
        "status-tenfold",
        "The status line and budgets on tenfold",
        StatusLineBenchmark(TENFOLD, ccusage_run_count=1),
    ),
]
