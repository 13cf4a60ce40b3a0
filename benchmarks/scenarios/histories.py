"""Claude Code and Codex histories of several shapes."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.generators.claude_code import CLAUDE_CODE
from benchmarks.generators.codex import CODEX
from benchmarks.generators.history import ClientFormat, HistoryShape
from benchmarks.generators.shapes import HEAVY, MANY_FILES, SHORT, SMALL, TENFOLD
from benchmarks.generators.statements import commit_team_statements
from benchmarks.harness.history import (
    MeasuredHistory,
    create_measured_history,
    verify_report_totals,
)
from benchmarks.harness.hooks import (
    PROMPT_EVENT,
    time_bare_python,
    time_hook,
    wait_for_background_ingest,
)
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.sandbox import Sandbox
from benchmarks.harness.scenario import Scenario, ScenarioContext
from benchmarks.harness.timings import time_first_ingest, time_reports
from gitmeter.core.timestamps import DAY_MS, format_iso_timestamp

MAX_LABEL_LENGTH = 36


@dataclass(frozen=True)
class HistoryBenchmark:
    """Targets are ratios to the baseline: first the limit, then the goal."""

    shape: HistoryShape
    client: ClientFormat = CLAUDE_CODE
    ingest_run_count: int = 5
    ingest_targets: tuple[float, ...] = ()
    scan_targets: tuple[float, ...] = ()
    report_targets: tuple[float, ...] = ()
    team_report_targets: tuple[float, ...] = ()
    includes_all_commands: bool = False
    includes_team_report: bool = False

    def __call__(self, context: ScenarioContext) -> None:
        history = create_measured_history(context, self.client, self.shape)
        ccusage = time_first_ingest(
            history, self.ingest_targets, self.scan_targets, self.ingest_run_count
        )
        verify_report_totals(history)
        time_reports(history, ccusage, self.report_targets)
        if self.includes_all_commands:
            time_hooks(context.sandbox)
            time_other_commands(history)
        if self.includes_team_report:
            time_team_report(context, self.team_report_targets)
        time_report_without_sources(history)


def time_hooks(sandbox: Sandbox) -> None:
    bare_python = time_bare_python(sandbox)
    seconds = time_hook(sandbox, PROMPT_EVENT, run_count=31, prompt="Fix the tests.")
    print_result("hook: ordinary prompt", seconds, bare_python, target_ratios=(3, 2))
    for prompt in ("/meter task timed", "/meter status"):
        seconds = time_hook(sandbox, PROMPT_EVENT, run_count=5, prompt=prompt)
        print_result(f"hook: {prompt}", seconds)
    for event_name in ("SessionStart", "Stop", "SessionEnd"):
        seconds = time_hook(sandbox, event_name, run_count=3, source="startup")
        print_result(f"hook: {event_name}", seconds)
    wait_for_background_ingest()


def time_other_commands(history: MeasuredHistory) -> None:
    sandbox = history.sandbox
    main_paths = history.directory.glob("projects/*/*.jsonl")
    paths_by_size = sorted(main_paths, key=lambda path: path.stat().st_size)
    median_session_id = paths_by_size[len(paths_by_size) // 2].stem

    def print_timing(*args: str, setup: Callable[[], object] | None = None) -> None:
        seconds = sandbox.time_cli(*args, run_count=5, setup=setup)
        print_result(" ".join(args)[:MAX_LABEL_LENGTH], seconds)

    print_timing("report", "--by", "day,model")
    print_timing("report", "--format", "html")
    print_timing("show", median_session_id)
    print_timing("task", "again")
    print_timing("export", "-o", "statement.json")
    print_timing("verify", "statement.json")
    print_timing("share")
    print_timing("off", setup=lambda: sandbox.run_cli("on"))
    print_timing("on", setup=lambda: sandbox.run_cli("off"))
    print_timing("forget")


def time_team_report(context: ScenarioContext, target_ratios: tuple[float, ...]) -> None:
    sandbox = context.sandbox
    own_report = Baseline("report", sandbox.time_cli("report"))
    commit_team_statements(sandbox, context.seed)
    seconds = sandbox.time_cli("report", "--team")
    print_result("report --team, 50 people", seconds, own_report, target_ratios)


def time_report_without_sources(history: MeasuredHistory) -> None:
    shutil.rmtree(history.directory)  # as Claude Code does after 30 days
    since = format_iso_timestamp(history.start_ms + 2 * DAY_MS)[:10]
    until = format_iso_timestamp(history.start_ms + 31 * DAY_MS)[:10]
    seconds = history.sandbox.time_cli("report", "--since", since, "--until", until)
    print_result("report, 30 days, transcripts gone", seconds)


SCENARIOS = [
    Scenario(
        "small",
        "500 Claude Code calls, with every command and hook",
        HistoryBenchmark(SMALL, includes_all_commands=True, includes_team_report=True),
    ),
    Scenario(
        "heavy",
        "265,000 Claude Code calls in 4 GB, with every command and hook",
        HistoryBenchmark(
            HEAVY,
            ingest_targets=(0.7, 0.5),
            scan_targets=(0.7, 0.5),
            report_targets=(0.08, 0.05),
            team_report_targets=(3,),
            includes_all_commands=True,
            includes_team_report=True,
        ),
    ),
    Scenario(
        "codex",
        "265,000 Codex calls in 4 GB",
        HistoryBenchmark(HEAVY, CODEX, ingest_targets=(0.9, 0.5), scan_targets=(0.9, 0.5)),
    ),
    Scenario(
        "short",
        "265,000 calls with little text, to compare with tenfold",
        HistoryBenchmark(SHORT),
    ),
    Scenario(
        "tenfold",
        "2,650,000 calls with little text, over 700 days",
        HistoryBenchmark(TENFOLD, ingest_run_count=3, includes_all_commands=True),
    ),
    Scenario(
        "one-file",
        "133,000 calls in one transcript",
        HistoryBenchmark(HistoryShape(133_000, calls_per_session=133_000, has_subagents=False)),
    ),
    Scenario(
        "many-files",
        "70,000 calls in 20,000 transcripts",
        HistoryBenchmark(MANY_FILES, ingest_targets=(1.5, 0.5), scan_targets=(1.5, 0.5)),
    ),
    Scenario(
        "branches",
        "265,000 calls on 500 declared branches",
        HistoryBenchmark(
            HistoryShape(265_000, text_scale=0.02, branch_count=500), includes_all_commands=True
        ),
    ),
]
